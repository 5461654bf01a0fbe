"""What the tables of every settings file have in common."""

import tomllib
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError

from cabinscope_core.errors import InputError, invalid
from cabinscope_core.views import NAME_PATTERN

Name = Annotated[str, StringConstraints(pattern=NAME_PATTERN)]
Label = Annotated[str, StringConstraints(min_length=1, max_length=100, strip_whitespace=True)]


class Section(BaseModel):
    """A table that is immutable, and rejects unknown keys by name."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


SectionT = TypeVar("SectionT", bound=Section)


def read_toml(path: Path, contents: type[SectionT]) -> SectionT:
    try:
        return contents.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML in UTF-8: {error}") from error
    except ValidationError as error:
        raise invalid(str(path), error) from None
