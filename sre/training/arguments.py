"""Checks of the numbers and paths that the trainers are given."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeGuard

from sre.errors import InputError, parameter


def require_fraction(**options: float) -> None:
    for name, value in options.items():
        if not 0 <= value <= 1:
            raise InputError(f"{parameter(name, value)}: expected a number from 0 to 1")


def require_positive(**options: float) -> None:
    for name, value in options.items():
        if value <= 0:
            raise InputError(f"{parameter(name, value)}: expected a number above 0")


def require_at_most(limit: int, **options: int) -> None:
    for name, value in options.items():
        if value > limit:
            raise InputError(f"{parameter(name, value)}: the limit is {limit}")


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """The numerical routines know no names, so their complaints are given that of the list."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def is_path(given: object) -> TypeGuard[str | Path]:
    return isinstance(given, str | os.PathLike)


def is_given(given: object) -> bool:
    """An option is left out with None, or on a command line with an empty value."""
    return given is not None and not (isinstance(given, str) and not given)


def name_of(given: object, name: str) -> str:
    """For messages: the file, or else the parameter."""
    return str(given) if is_path(given) else name


def as_path(given: Any, name: str) -> Path | None:
    if given is not None and not is_path(given):
        raise InputError(f"{name}: expected a path, not {type(given).__name__}")
    return Path(given) if given else None
