"""VideoMAE checkpoints in transformers' format: the published ones, and those that `pretrain` writes."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from cabinscope_core.errors import InputError
from cabinscope_core.model_specs import VideoMaeShape
from cabinscope_inference.models.hub import checkpoint

if TYPE_CHECKING:
    from transformers import VideoMAEConfig, VideoMAEForVideoClassification


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path
    config: "VideoMAEConfig"

    @classmethod
    def open(cls, name: str) -> Self:
        """`name` is a folder or a Hugging Face id."""
        from transformers import VideoMAEConfig

        if not Path(name).is_dir() and (name.count("/") != 1 or name.startswith((".", "/", "~"))):
            raise InputError(f"--from {name}: no such folder, and not a Hugging Face id like OWNER/MODEL")
        folder = checkpoint(name)
        if _table(folder / "config.json").get("model_type") != "videomae":
            raise InputError(f"--from {name}: not a VideoMAE checkpoint in transformers' format")
        if not any(folder.glob("*.safetensors")):
            raise InputError(f"--from {name}: it has no safetensors file, and pickled weights are never loaded")
        return cls(name, folder, VideoMAEConfig.from_pretrained(folder))

    @property
    def shape(self) -> VideoMaeShape:
        return VideoMaeShape(**{name: getattr(self.config, name) for name in VideoMaeShape.model_fields})

    @property
    def normalisation(self) -> dict[str, Any]:
        table = _table(self.folder / "preprocessor_config.json")
        return {name: table[f"image_{name}"] for name in ("mean", "std") if f"image_{name}" in table}

    def load_into(self, network: "VideoMAEForVideoClassification") -> None:
        """Replace the encoder's weights. Positions are computed, so the size and length of clips may differ."""
        from transformers import VideoMAEModel

        loaded: Any = VideoMAEModel.from_pretrained(
            self.folder, config=network.config, use_safetensors=True, output_loading_info=True
        )
        source, report = loaded
        if report["missing_keys"]:
            raise InputError(
                f"--from {self.name}: it lacks weights of the encoder, such as {min(report['missing_keys'])}"
            )
        network.videomae.load_state_dict(source.state_dict())


def _table(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_text(encoding="utf-8"))) if path.exists() else {}
    except (ValueError, TypeError) as error:
        raise InputError(f"{path}: not a JSON object") from error
