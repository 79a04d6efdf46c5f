"""Batches of Baum-Welch statistics, as factor analysis reads them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

import numpy as np

from sre.arrays import Floats
from sre.errors import InputError
from sre.models.factors.algebra import packed_size

BATCH_BYTES = 160 * 2**20
MAX_BATCH = 256  # matrix products are at full speed by here

Item = TypeVar("Item")


@dataclass(frozen=True)
class StatsBatch:
    """Float32 statistics of several recordings or speakers."""

    counts: Floats  # batch x Gaussians
    firsts: Floats  # batch x Gaussians x features, centred and whitened

    @classmethod
    def empty(cls, count: int, shape: tuple[int, ...]) -> "StatsBatch":
        """For a model whose shape starts with (Gaussians, features)."""
        return cls(np.empty((count, shape[0]), np.float32), np.empty((count, *shape[:2]), np.float32))

    @classmethod
    def stack(cls, stats: Iterable[Floats], count: int, shape: tuple[int, ...]) -> "StatsBatch":
        return cls.empty(count, shape).fill(stats)

    def fill(self, stats: Iterable[Floats]) -> "StatsBatch":
        """Put matrices [N | f] into the first rows, and give those rows."""
        _, gaussians, dim = self.firsts.shape
        filled = 0
        for matrix in stats:
            check_stats(matrix, (gaussians, dim + 1))
            self.counts[filled], self.firsts[filled] = matrix[:, 0], matrix[:, 1:]
            filled += 1
        return StatsBatch(self.counts[:filled], self.firsts[:filled])

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def supervectors(self) -> Floats:
        return self.firsts.reshape(len(self), -1)

    def remove(self, offsets: Iterable[Floats]) -> None:
        """f -= N x offset, in place, with one offset of the means for each row."""
        for counts, firsts, offset in zip(self.counts, self.firsts, offsets):
            firsts -= counts[:, None] * offset


def check_stats(matrix: Floats, shape: tuple[int, ...], name: str = "an input") -> None:
    if matrix.shape != shape:
        raise InputError(f"{name} has shape {matrix.shape}, not {shape}; give statistics that all come from one UBM")
    if matrix.ndim != 2 or matrix.shape[1] < 2 or not matrix.size or matrix[:, 0].min() < 0:
        raise InputError(f"{name} is not a matrix of counts and first-order statistics; use sre-compute-stats")


def batch_size(gaussians: int, dim: int, rank: int) -> int:
    """How many sets of statistics, with their packed precisions, are handled at once."""
    return min(MAX_BATCH, max(1, BATCH_BYTES // (4 * (gaussians * dim + packed_size(rank)))))


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
