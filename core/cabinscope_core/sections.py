"""What the tables of every settings file have in common."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, StringConstraints

from cabinscope_core.views import NAME_PATTERN

Name = Annotated[str, StringConstraints(pattern=NAME_PATTERN)]
Label = Annotated[str, StringConstraints(min_length=1, max_length=100, strip_whitespace=True)]


class Section(BaseModel):
    """A table that is immutable, and rejects unknown keys by name."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
