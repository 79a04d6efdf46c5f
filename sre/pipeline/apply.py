"""Run a stored model over tables, in batches of bounded size."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from sre.arrays import Floats
from sre.cli import progress
from sre.errors import InputError
from sre.io.models import Stored
from sre.io.tables import WHOLE, Part, TableWriter, read_table
from sre.models.protocols import Extractor

log = logging.getLogger(__name__)
Value = TypeVar("Value")

BATCH_BYTES = 1 << 26
BATCH_RECORDS = 256


def batches(
    records: Iterable[tuple[str, Value]], size_of: Callable[[Any], int] = lambda array: array.nbytes
) -> Iterator[tuple[list[str], list[Value]]]:
    """Keys and values, enough at a time for matrix products to pay."""
    keys: list[str] = []
    values: list[Value] = []
    size = 0
    for key, value in records:
        keys.append(key)
        values.append(value)
        size += size_of(value)
        if size >= BATCH_BYTES or len(keys) == BATCH_RECORDS:
            yield keys, values
            keys, values, size = [], [], 0
    if keys:
        yield keys, values


def checked(stored: Stored[Any], rspecifier: str, key: str, array: Floats) -> Floats:
    """The array, if its shape suits the model. A model whose inputs have a fixed shape gives it as `input_shape`."""
    shape = getattr(stored.model, "input_shape", None)
    fits = (
        array.shape == shape
        if shape
        else not array.size or (array.ndim, array.shape[-1]) == (2, stored.model.input_dim)
    )
    if not fits:
        raise InputError(
            f"{rspecifier}, key {key}: has shape {array.shape}, but {stored.path} takes "
            f"{shape or f'matrices of dimension {stored.model.input_dim}'}; use the table that it was trained for"
        )
    return array


def read_inputs(stored: Stored[Any], rspecifier: str, part: Part = WHOLE) -> Iterator[tuple[str, Floats]]:
    """A table that the model is to read, with its fingerprint and its shapes checked."""
    stored.check_input(rspecifier)
    return ((key, checked(stored, rspecifier, key, array)) for key, array in read_table(rspecifier, part))


def in_pairs(specifiers: Sequence[str]) -> list[tuple[str, str]]:
    if len(specifiers) % 2:
        raise InputError(f"'{specifiers[-1]}' has no output; give a wspecifier after each rspecifier")
    return list(zip(specifiers[::2], specifiers[1::2]))


def apply_extractor(stored: Stored[Extractor], specifier_pairs: Iterable[tuple[str, str]], part: Part = WHOLE) -> None:
    for rspecifier, wspecifier in specifier_pairs:
        with TableWriter(wspecifier, stored.fingerprint) as writer:
            for keys, inputs in batches(progress(read_inputs(stored, rspecifier, part))):
                for key, result in zip(keys, stored.model.extract(inputs), strict=True):
                    writer.write(key, result)
            if not writer.keys and part.number == 1:
                raise InputError(f"{rspecifier} is empty; check the stage that made it")
        log.info("Done %d recordings of %s", len(writer.keys), rspecifier)
