"""Live cameras, and the file that lists them. A camera's URL holds its password, so it is only ever shown redacted."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from pydantic import Field

from cabinscope_core.errors import InputError
from cabinscope_core.sections import Section, read_toml
from cabinscope_core.views import DEFAULT_VIEW, WHOLE, Crop, Placement, view_name

MAX_URL_LENGTH = 2000
MAX_OFFSET_S = 5


@dataclass(frozen=True)
class Camera(Placement):
    """`offset_s` is added to the time at which its frames arrive: give a camera that lags a negative one."""

    url: str = field(repr=False)
    name: str = DEFAULT_VIEW

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "name", view_name(self.name))
        if len(self.url) > MAX_URL_LENGTH or not re.fullmatch(r"rtsps?://[^/\s][!-~]*", self.url, re.IGNORECASE):
            raise InputError(
                f"camera {self.name}: the URL must be rtsp://HOST/PATH or rtsps://HOST/PATH, with no spaces; "
                "bring RTMP and SRT in through mediamtx"
            )
        if abs(self.offset_s or 0) > MAX_OFFSET_S:
            raise InputError(f"camera {self.name}: an offset may be at most {MAX_OFFSET_S} s either way")
        scheme, rest = self.url.split(":", 1)
        object.__setattr__(self, "url", f"{scheme.lower()}:{rest}")


@dataclass(frozen=True)
class CameraStatus:
    """`camera.url` is redacted. `problem` is empty while video is coming."""

    vehicle_id: str
    driver_id: str
    trip_id: str
    camera: Camera
    problem: str


def is_url(text: str) -> bool:
    return bool(re.match(r"[a-z][a-z0-9+.-]+://", text, re.IGNORECASE))


def redacted(text: str) -> str:
    """The text with the credentials of any URL in it hidden, those in a path or query included."""
    text = re.sub(r"(://)\S*@", r"\1***@", text)
    return re.sub(r"(?i)((?:pass\w*|pwd?|token|key|secret|auth\w*|sig\w*)=)[^&\s]*", r"\1***", text)


def with_password(url: str, variable: str | None) -> str:
    """The URL with the password that an environment variable holds put after its user name."""
    if variable is None:
        return url
    if variable not in os.environ:
        raise InputError("the environment variable that is to hold the camera's password is not set")
    if not (parts := re.fullmatch(r"(\w+://[^:/@]+)(@.*)", url)):
        raise InputError("a password needs a user name in the URL and no password there, as in rtsp://USER@HOST/PATH")
    return f"{parts[1]}:{quote(os.environ[variable], safe='')}{parts[2]}"


class _CameraTable(Section):
    url: str
    password_env: str | None = None
    offset_s: float | None = None
    rotate: int = 0
    mirror: bool = False
    crop: Crop = WHOLE
    driver_side: str | None = None

    def camera(self, name: str) -> Camera:
        placement = self.model_dump(exclude={"url", "password_env"})
        return Camera(with_password(self.url, self.password_env), name, **placement)


class _VehicleTable(Section):
    driver: str = Field(default="", coerce_numbers_to_str=True)
    cameras: dict[str, _CameraTable]


class _CameraFile(Section):
    vehicles: dict[str, _VehicleTable]


def read_cameras(path: Path) -> dict[str, tuple[str, list[Camera]]]:
    """The driver and the cameras of each vehicle."""
    vehicles = read_toml(path, _CameraFile).vehicles
    try:
        return {
            vehicle_id: (vehicle.driver, [table.camera(name) for name, table in vehicle.cameras.items()])
            for vehicle_id, vehicle in vehicles.items()
        }
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
