"""Bundles on disk: a folder with `bundle.toml` and weights, known by the hash of its contents."""

import hashlib
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import tomli_w

from cabinscope_core.errors import InputError
from cabinscope_core.files import building
from cabinscope_core.manifest import FORMAT, Manifest, Ranker, Track
from cabinscope_core.model_specs import NetworkModel, PromptModel
from cabinscope_core.sections import read_toml

MANIFEST = "bundle.toml"
STARTER, SIMULATED = "starter", "simulated"


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest
    id: str

    @classmethod
    def open(cls, where: str | Path | None = None) -> Self:
        """Read a bundle's folder, or a built-in bundle by name (a folder of such a name is `./starter`)."""
        where = where or STARTER
        folder = Path(__file__).with_name("bundles") / str(where) if where in (STARTER, SIMULATED) else Path(where)
        if folder.name == MANIFEST:
            folder = folder.parent
        if not (folder / MANIFEST).is_file():
            raise InputError(f"{folder} is not a bundle: it has no {MANIFEST}")
        manifest = read_toml(folder / MANIFEST, Manifest)
        for name, track in manifest.tracks.items():
            for file_name in files_of(name, track):
                if not (folder / file_name).is_file():
                    raise InputError(f"{folder}: the weights {file_name} are missing")
        digest = hashlib.sha256()
        for path in _contents(folder):
            with path.open("rb") as file:
                digest.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
        return cls(folder, manifest, digest.hexdigest()[:16])

    @property
    def tracks(self) -> dict[str, Track]:
        return self.manifest.tracks

    def changed(self, **fields: object) -> Self:
        """With other fields in its manifest. The id stays that of the folder, so write it before it is served."""
        return replace(self, manifest=self.manifest.model_copy(update=fields))

    def copy_to(self, folder: Path) -> None:
        with building(folder) as draft:
            for path in _contents(self.folder):
                shutil.copyfile(path, draft / path.name)


def weights_name(track: str, model: str) -> str:
    return f"{track}.{model}.safetensors"


def fitted_name(track: str) -> str:
    return f"{track}.localizer.fitted.safetensors"


def int8_name(track: str, model: str) -> str:
    return f"{track}.{model}.int8.safetensors"


def files_of(name: str, track: Track) -> list[str]:
    """Those that a track needs beside the manifest."""
    models = track.models.items()
    return [
        *(weights_name(name, model) for model, spec in models if not isinstance(spec, PromptModel)),
        *(int8_name(name, model) for model, spec in models if isinstance(spec, NetworkModel) and spec.int8),
        *[fitted_name(name)] * isinstance(track.localizer, Ranker),
    ]


def write_bundle(manifest: Manifest, folder: Path, weights_from: Sequence[Path]) -> Bundle:
    """Make a new bundle, with copies of the weights in other folders. Where two have a file, the later one counts."""
    found = {path.name: path for source in weights_from for path in source.glob("*.safetensors")}
    table = manifest.model_dump(mode="json", exclude_none=True) | {"format": FORMAT}
    with building(folder) as draft:
        (draft / MANIFEST).write_text(tomli_w.dumps(table), "utf-8")
        for name, track in manifest.tracks.items():
            for file_name in files_of(name, track):
                shutil.copyfile(found[file_name], draft / file_name)
    return Bundle.open(folder)


def combine(bundles: Sequence[Bundle], folder: Path) -> Bundle:
    """One bundle with the tracks of all of these."""
    names = [name for bundle in bundles for name in bundle.tracks]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"two bundles have a track called {twice[0]}: train one of them with another --track")
    manifest = Manifest(
        format=FORMAT,
        name=folder.absolute().name,
        licence="; ".join(dict.fromkeys(bundle.manifest.licence for bundle in bundles)),
        simulated=any(bundle.manifest.simulated for bundle in bundles),
        tracks={name: track for bundle in bundles for name, track in bundle.tracks.items()},
    )
    return write_bundle(manifest, folder, [bundle.folder for bundle in bundles])


def _contents(folder: Path) -> list[Path]:
    return [folder / MANIFEST, *sorted(folder.glob("*.safetensors"))]
