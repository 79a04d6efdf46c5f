"""The posterior of the factors h in  means = UBM means + W h,  for any loading matrix W."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

import numpy as np

from sre.arrays import Floats
from sre.errors import InputError
from sre.models.factors import algebra
from sre.models.factors.stats import StatsBatch, batch_size

MAX_TABLE_VALUES = 2**31 - 1  # what 32-bit BLAS can index: 8 GB, rank 1447 with 2048 Gaussians


def check_table_size(gaussians: int, rank: int) -> None:
    if gaussians * algebra.packed_size(rank) > MAX_TABLE_VALUES:
        raise InputError(f"{rank} factors with {gaussians} Gaussians need a table of over 8 GB; lower the rank")


def check_definite(succeeded: bool) -> None:
    if not succeeded:
        raise InputError("the statistics are too large for float32 factor analysis; split the longest recordings")


class Subspace:
    """A loading matrix (Gaussians x features x rank) with the table of its blocks' Gram matrices."""

    def __init__(self, loading: Floats) -> None:
        self.loading = np.ascontiguousarray(loading, np.float32)
        self.gaussians, self.dim, self.rank = loading.shape
        self.matrix = self.loading.reshape(self.gaussians * self.dim, self.rank)
        self.batch_size = batch_size(self.gaussians, self.dim, self.rank)

    @cached_property
    def _table(self) -> Floats:
        check_table_size(self.gaussians, self.rank)
        table = np.empty((self.gaussians, algebra.packed_size(self.rank)), np.float32)
        with algebra.one_thread():
            for row, block in zip(table, self.loading):
                algebra.add_gram(row, block, keep=0)
        return table

    def batches(self, stats: Iterable[Floats]) -> Iterator[StatsBatch]:
        """Each batch overwrites the one before."""
        remaining = iter(stats)
        space = StatsBatch.empty(self.batch_size, self.loading.shape)
        while batch := space.fill(islice(remaining, len(space))):
            yield batch

    def evidence(self, batch: StatsBatch) -> tuple[Floats, Floats]:
        """The packed precisions L = I + W'NW and the projections b = W'f."""
        precisions = batch.counts @ self._table
        precisions[:, algebra.diagonal_positions(self.rank)] += 1
        return precisions, batch.supervectors @ self.matrix

    def means(self, batch: StatsBatch) -> Floats:
        """E[h] = inv(L) b for each row."""
        return self._solve(*self.evidence(batch))

    def moments(self, batch: StatsBatch) -> tuple[Floats, Floats, float]:
        """E[h] and packed E[hh'] for each row, and the batch's gain in log-likelihood over the UBM."""
        matrices, projections = self.evidence(batch)
        means = self._solve(matrices, projections)
        half_log_det = np.log(matrices[:, algebra.diagonal_positions(self.rank)]).sum(dtype=np.float64)
        with algebra.one_thread():
            for matrix, mean in zip(matrices, means):
                algebra.invert(matrix)
                algebra.add_gram(matrix, mean[None])
        return means, matrices, float((means * projections).sum(dtype=np.float64) / 2 - half_log_det)

    def offsets(self, factors: Floats) -> Floats:
        """W h for each row, as Gaussians x features."""
        return (factors @ self.matrix.T).reshape(len(factors), self.gaussians, self.dim)

    @staticmethod
    def _solve(precisions: Floats, projections: Floats) -> Floats:
        """Leaves Cholesky factors in place of the precisions."""
        means = np.empty_like(projections)
        with algebra.one_thread():
            for row, precision in enumerate(precisions):
                check_definite(algebra.factorise(precision))
                means[row] = algebra.solve(precision, projections[row : row + 1])[0]
        return means
