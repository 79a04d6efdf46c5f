"""The error that users see."""

from collections.abc import Collection
from itertools import islice


class InputError(Exception):
    """Bad input. The message names the file, the place, the cause and, where there is one, the remedy."""


def first_few(names: Collection[str], shown: int = 5) -> str:
    """The start of a list of ids, for a message."""
    return ", ".join(islice(names, shown)) + (", ..." if len(names) > shown else "")
