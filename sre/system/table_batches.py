"""Run a stored model over tables, in batches of bounded size."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, TypeVar

from sre.arrays import Floats
from sre.errors import InputError
from sre.io.models import Stored
from sre.io.table_sources import Table
from sre.io.tables import WHOLE, Part, TableWriter, count_records, read_table
from sre.models.protocols import Extractor, Reader
from sre.progress import as_one_loop, is_watched, progress

log = logging.getLogger(__name__)
Value = TypeVar("Value")


def batches(
    model: Reader, records: Iterable[tuple[str, Value]], size_of: Callable[[Any], int] = lambda array: array.nbytes
) -> Iterator[tuple[list[str], list[Value]]]:
    """Keys and values, as many at a time as suits the model's inputs."""
    for batch in model.takes.batches(records, lambda record: size_of(record[1])):
        yield [key for key, _ in batch], [value for _, value in batch]


def checked(stored: Stored[Reader], table_name: str, key: str, array: Floats) -> Floats:
    """The array, if its shape suits the model."""
    if not stored.model.takes.fits(array):
        raise InputError(
            f"{table_name}, key {key}: has shape {array.shape}, but {stored.path} takes {stored.model.takes}; "
            "use the table that it was trained for"
        )
    return array


def all_checked(
    stored: Stored[Reader], table_name: str, records: Iterable[tuple[str, Floats]]
) -> Iterator[tuple[str, Floats]]:
    return ((key, checked(stored, table_name, key, array)) for key, array in records)


def grouped_inputs(
    stored: Stored[Reader], table: Table, groups: Mapping[str, Sequence[str]]
) -> Iterator[tuple[list[str], list[list[Floats]]]]:
    """Batches of names and, for each name, its recordings as inputs to the model."""
    table.require([key for keys in groups.values() for key in keys])
    records = ((name, [checked(stored, table.name, key, table[key]) for key in keys]) for name, keys in groups.items())
    return batches(stored.model, records, lambda arrays: sum(array.nbytes for array in arrays))


def in_pairs(specifiers: Sequence[str]) -> list[tuple[str, str]]:
    if len(specifiers) % 2:
        raise InputError(f"'{specifiers[-1]}' has no output; give a wspecifier after each rspecifier")
    return list(zip(specifiers[::2], specifiers[1::2]))


def extracted(model: Extractor, records: Iterable[tuple[str, Floats]]) -> Iterator[tuple[str, Floats]]:
    """Each record's key with the model's result."""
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
            records = extracted(stored.model, all_checked(stored, rspecifier, records))
        with TableWriter(wspecifier, chain[-1].fingerprint) as writer:
            for key, result in records:
                writer.write(key, result)
            if not writer.keys and part.number == 1:
                raise InputError(f"{rspecifier} is empty; check the stage that made it")
        log.info("Done %d recordings of %s", len(writer.keys), rspecifier)
