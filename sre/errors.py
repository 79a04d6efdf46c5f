"""The error that users see, and the wording that its messages share."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from itertools import islice


class InputError(Exception):
    """Bad input. The message names the file, the place, the cause and, where there is one, the remedy."""


def _as_keyword(name: str, value: object) -> str:
    return name if value is None else f"{name}={value!r}"


_spellings: list[Callable[[str, object], str]] = [_as_keyword]


def parameter(name: str, value: object = None) -> str:
    """A parameter, for a message, as the caller would write it: `side='A'` in Python and `--side=A` to a program."""
    return _spellings[-1](name, value)


@contextmanager
def parameters_spelled(spelling: Callable[[str, object], str]) -> Iterator[None]:
    _spellings.append(spelling)
    try:
        yield
    finally:
        _spellings.pop()


def first_few(names: Collection[str], shown: int = 5) -> str:
    """The start of a list of ids, for a message."""
    return ", ".join(islice(names, shown)) + (", ..." if len(names) > shown else "")
