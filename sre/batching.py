"""Groups a stream into batches: enough at a time for matrix products to pay, in bounded memory."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def bounded_batches(
    items: Iterable[Item], size_of: Callable[[Item], float], enough_size: float, most_items: int
) -> Iterator[list[Item]]:
    batch, size = [], 0.0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if size >= enough_size or len(batch) == most_items:
            yield batch
            batch, size = [], 0.0
    if batch:
        yield batch
