"""Run a stored model over tables, in batches of bounded size."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, TypeVar

from sre.arrays import Floats
from sre.errors import InputError
from sre.io.models import Stored
from sre.io.tables import WHOLE, Part, TableWriter, count_records, read_table
from sre.models.protocols import Extractor, Streaming
from sre.progress import as_one_loop, is_watched, progress

log = logging.getLogger(__name__)
Value = TypeVar("Value")

BATCH_BYTES = 1 << 26
FEATURE_BATCH_BYTES = 1 << 23  # One recording's frames make a large product already.
BATCH_RECORDS = 512


def batches(
    model: object, records: Iterable[tuple[str, Value]], size_of: Callable[[Any], int] = lambda array: array.nbytes
) -> Iterator[tuple[list[str], list[Value]]]:
    """Keys and values, enough at a time for matrix products to pay."""
    limit = BATCH_BYTES if hasattr(model, "input_shape") else FEATURE_BATCH_BYTES
    keys: list[str] = []
    values: list[Value] = []
    size = 0
    for key, value in records:
        keys.append(key)
        values.append(value)
        size += size_of(value)
        if size >= limit or len(keys) == BATCH_RECORDS:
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


def _all_checked(
    stored: Stored[Any], rspecifier: str, records: Iterable[tuple[str, Floats]]
) -> Iterator[tuple[str, Floats]]:
    return ((key, checked(stored, rspecifier, key, array)) for key, array in records)


def in_pairs(specifiers: Sequence[str]) -> list[tuple[str, str]]:
    if len(specifiers) % 2:
        raise InputError(f"'{specifiers[-1]}' has no output; give a wspecifier after each rspecifier")
    return list(zip(specifiers[::2], specifiers[1::2]))


def extracted(model: Extractor, records: Iterable[tuple[str, Floats]]) -> Iterator[tuple[str, Floats]]:
    """Each record's key with the model's result."""
    if not isinstance(model, Streaming):
        for keys, arrays in batches(model, records):
            yield from zip(keys, model.extract(arrays), strict=True)
        return
    waiting: deque[str] = deque()

    def inputs() -> Iterator[Floats]:
        for key, array in records:
            waiting.append(key)
            yield array

    for result in model.stream(inputs()):
        yield waiting.popleft(), result


def apply_extractors(
    chain: Sequence[Stored[Extractor]], specifier_pairs: Iterable[tuple[str, str]], part: Part = WHOLE
) -> None:
    """Each model reads what the one before it gives."""
    for earlier, later in pairwise(chain):
        if later.built_on and later.built_on != earlier.fingerprint:
            raise InputError(f"{later.path} was not trained on the output of {earlier.path}; give the model that was")
    pairs = list(specifier_pairs)
    total = count_records([rspecifier for rspecifier, _ in pairs], part) if is_watched() else None
    for rspecifier, wspecifier in as_one_loop(pairs, total):
        chain[0].check_input(rspecifier)
        records = progress(read_table(rspecifier, part))
        for stored in chain:
            records = extracted(stored.model, _all_checked(stored, rspecifier, records))
        with TableWriter(wspecifier, chain[-1].fingerprint) as writer:
            for key, result in records:
                writer.write(key, result)
            if not writer.keys and part.number == 1:
                raise InputError(f"{rspecifier} is empty; check the stage that made it")
        log.info("Done %d recordings of %s", len(writer.keys), rspecifier)
