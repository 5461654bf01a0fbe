"""Errors that a user can act on. Each message is one line that names the cause."""

from pydantic import ValidationError


class CabinscopeError(Exception):
    """Base of every error that Cabinscope raises on purpose."""


class InputError(CabinscopeError):
    """A file, argument or setting is wrong. A retry cannot help."""


class NotFoundError(CabinscopeError):
    """No such trip, segment or camera."""


class NoResultError(CabinscopeError):
    """The trip is still being processed, or has failed."""


class LimitError(CabinscopeError):
    """The request goes past a stated limit, or the disk is full."""


class UnauthenticatedError(CabinscopeError):
    """The call has no valid token."""


class ForbiddenError(CabinscopeError):
    """The token lacks the scope that the call needs."""


class UnavailableError(CabinscopeError):
    """Something that the job needs is not there now. A retry may help."""


def invalid(where: str, error: ValidationError) -> InputError:
    """Boil a validation report down to one line. A misspelt key comes first, as it often causes the rest."""
    fault = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        return InputError(f"{where}: unknown setting {key}")
    problem = fault["msg"].removeprefix("Value error, ")
    return InputError(f"{where}: {key}: {problem}" if key else f"{where}: {problem}")
