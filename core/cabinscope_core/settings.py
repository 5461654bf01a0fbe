"""Settings of a cluster. Each is also an environment variable: `home` is `CABINSCOPE_HOME`."""

import os
import secrets
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import platformdirs
from filelock import FileLock
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FilePath,
    IPvAnyNetwork,
    ValidationError,
    model_validator,
)

from cabinscope_core.errors import InputError, invalid

PREFIX = "CABINSCOPE_"

Port = Annotated[int, Field(ge=1, le=65535)]
Days = Annotated[float | None, Field(gt=0, allow_inf_nan=False)]
Device = Literal["auto", "cpu", "cuda"]


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _split(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    home: Path = platformdirs.user_data_path("cabinscope")
    cache: Path = platformdirs.user_cache_path("cabinscope")
    bundle: str | None = None
    device: Device = "auto"
    max_upload_gb: float = Field(default=64, gt=0)

    api_host: str = "127.0.0.1"
    tls_cert: FilePath | None = None
    tls_key: FilePath | None = None
    allow_plaintext: bool = False
    camera_networks: Annotated[tuple[IPvAnyNetwork, ...], BeforeValidator(_split)] = ()

    token: str | None = Field(default=None, repr=False)
    tls_ca: FilePath | None = None

    database_url: str | None = Field(default=None, repr=False, pattern="^postgres(ql)?://")
    redis_url: str | None = Field(default=None, repr=False, pattern=r"^rediss?(\+cluster)?://")
    storage_url: str | None = None
    queue_clips: int = Field(default=16, ge=1)
    takeover_s: float = Field(default=30, gt=0)

    keep_video_days: Days = None
    keep_evidence_days: Days = None
    keep_scores_days: Days = None
    keep_speeds_days: Days = None
    keep_trips_days: Days = None

    listen_host: str = "127.0.0.1"
    ingest_port: Port = 50051
    localization_port: Port = 50052
    review_port: Port = 8642
    ingest_metrics_port: Port = 9461
    inference_metrics_port: Port = 9462
    fusion_metrics_port: Port = 9463
    localization_metrics_port: Port = 9464

    redis_host: str = "127.0.0.1"
    redis_port: Port = 6379
    torchserve_host: str = "127.0.0.1"
    torchserve_port: Port = 7070

    eval_data: Path | None = None
    """Read by the tests and benchmarks alone."""

    @model_validator(mode="after")
    def _whole_certificate(self) -> Self:
        if (self.tls_cert is None) != (self.tls_key is None):
            raise ValueError("tls_cert and tls_key go together")
        return self

    @classmethod
    def from_environment(cls, **overrides: Any) -> Self:
        """Read the environment. Overrides win unless they are None."""
        given = {
            name.removeprefix(PREFIX).lower(): value
            for name, value in os.environ.items()
            if name.startswith(PREFIX) and value
        }
        if unknown := given.keys() - cls.model_fields.keys():
            raise InputError(f"unknown setting {PREFIX}{min(unknown).upper()} in the environment")
        try:
            return cls(**given | {name: value for name, value in overrides.items() if value is not None})
        except ValidationError as error:
            raise invalid("settings", error) from None

    def to_environment(self) -> dict[str, str]:
        """The variables that give a child process these settings."""
        values = dict(self) | {"camera_networks": ",".join(map(str, self.camera_networks))}
        return {PREFIX + name.upper(): "" if value is None else str(value) for name, value in values.items()}

    def inside_home(self, name: str) -> Path:
        """A path in the home folder. The folder holds drivers' video, so only its owner may enter."""
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.home.absolute() / name

    @property
    def has_database(self) -> bool:
        """Whether these are the settings of a cluster, and not only of a client."""
        return bool(self.database_url) or (self.home / "cabinscope.db").exists()

    def redis_password(self) -> str:
        """The cluster's own password, made on first use."""
        path = self.inside_home("redis-password")
        with FileLock(f"{path}.lock"):
            path.touch(mode=0o600)
            if not path.read_text():
                path.write_text(secrets.token_hex(24))
            return path.read_text()
