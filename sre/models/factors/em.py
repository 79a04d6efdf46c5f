"""One EM for V, U and i-vectors, its randomised start, and the EM for D; each as accumulate / sum / update."""

from dataclasses import dataclass, fields
from typing import Protocol

import numpy as np
import scipy

from sre.arrays import Floats
from sre.models.factors import algebra
from sre.models.factors.stats import StatsBatch
from sre.models.factors.subspace import Subspace

MIN_OCCUPANCY = 0.01  # frames; a Gaussian with fewer keeps its loading
_JITTER = 1e-6  # relative; keeps a Cholesky factor finite where the data have fewer directions than the rank
_START_RELEVANCE = 4.0


@dataclass(frozen=True)
class FactorSums:
    """Sums over recordings or speakers. Symmetric matrices are packed; for D everything is elementwise."""

    count: Floats  # one value
    objective: Floats  # one value: the gain in log-likelihood over the UBM
    occupancy: Floats  # N
    cross: Floats  # f E[h]'
    second: Floats  # E[hh']
    weighted_second: Floats  # N E[hh'], for each Gaussian

    @classmethod
    def zeros(cls, loading: Floats, second: tuple[int, ...], weighted_second: tuple[int, ...]) -> "FactorSums":
        cross, weighted = algebra.zeros(loading.shape), algebra.zeros(weighted_second)
        return cls(np.zeros(1), np.zeros(1), np.zeros(len(loading)), cross, np.zeros(second), weighted)

    def add(self, other: "FactorSums") -> None:
        for field in fields(self):
            getattr(self, field.name)[...] += getattr(other, field.name)

    def tally(self, counts: Floats, objective: float) -> None:
        self.count[0] += len(counts)
        self.objective[0] += objective
        self.occupancy[:] += counts.sum(axis=0, dtype=np.float64)


class Pass(Protocol):
    """One pass over the data, which turns a loading into a better one."""

    def zeros(self) -> FactorSums: ...

    def accumulate(self, moments: FactorSums, batch: StatsBatch) -> None: ...

    def update(self, moments: FactorSums) -> Floats:
        """The new loading. The moments are used up."""


class EmPass:
    """EM with minimum divergence."""

    def __init__(self, loading: Floats) -> None:
        self.subspace = Subspace(loading)

    def zeros(self) -> FactorSums:
        size = algebra.packed_size(self.subspace.rank)
        return FactorSums.zeros(self.subspace.loading, (size,), (self.subspace.gaussians, size))

    def accumulate(self, moments: FactorSums, batch: StatsBatch) -> None:
        means, seconds, objective = self.subspace.moments(batch)
        moments.tally(batch.counts, objective)
        moments.second[:] += seconds.sum(axis=0)
        algebra.add_product(moments.cross.reshape(-1, self.subspace.rank), batch.supervectors, means)
        algebra.add_product(moments.weighted_second, batch.counts, seconds)

    def update(self, moments: FactorSums) -> Floats:
        loading = moments.cross
        with algebra.one_thread():
            for gaussian, second in enumerate(moments.weighted_second):
                if moments.occupancy[gaussian] >= MIN_OCCUPANCY and algebra.factorise(second):
                    loading[gaussian] = algebra.solve(second, loading[gaussian])
                else:
                    loading[gaussian] = self.subspace.loading[gaussian]
        # Minimum divergence: move the factors' covariance into the loading, so that their prior fits again.
        return _multiply(loading, _lower_root(moments.second / moments.count))


class StartPass:
    """A step of randomised PCA: it turns the subspace much as a pass of EM does, but needs no posteriors.

    The MAP offsets f / (N + relevance) are roughly W h plus noise, and weighting each Gaussian by the root of its
    occupancy makes that noise white. So the principal components of the weighted offsets give W.
    """

    def __init__(self, basis: Floats, occupancy: Floats, is_last: bool) -> None:
        self.basis, self.is_last = Subspace(basis), is_last
        self.weights = np.sqrt((occupancy + MIN_OCCUPANCY) / occupancy.sum(), dtype=np.float32)

    def zeros(self) -> FactorSums:
        return FactorSums.zeros(self.basis.loading, (algebra.packed_size(self.basis.rank),), (0,))

    def accumulate(self, moments: FactorSums, batch: StatsBatch) -> None:
        gains = self.weights / (batch.counts + _START_RELEVANCE)
        scaled = (batch.firsts * gains[:, :, None]).reshape(len(batch), -1)
        coordinates = scaled @ self.basis.matrix
        moments.tally(batch.counts, 0.0)
        second = np.zeros(len(moments.second), np.float32)
        algebra.add_gram(second, coordinates)
        moments.second[:] += second
        algebra.add_product(moments.cross.reshape(-1, self.basis.rank), scaled, coordinates)

    def update(self, moments: FactorSums) -> Floats:
        # Nystrom's root of the covariance. Unlike eigenvectors it has no signs that rounding could flip.
        root = _multiply(moments.cross, np.linalg.inv(_lower_root(moments.second * moments.count)).T)
        if self.is_last:
            root /= self.weights[:, None, None]
        return root


class DiagonalPass:
    """EM with minimum divergence for D, on what V and U leave of each speaker's statistics."""

    def __init__(self, diagonal: Floats) -> None:
        self.diagonal = diagonal

    def zeros(self) -> FactorSums:
        return FactorSums.zeros(self.diagonal, self.diagonal.shape, self.diagonal.shape)

    def accumulate(self, moments: FactorSums, batch: StatsBatch) -> None:
        objective = 0.0
        for counts, residual in zip(batch.counts[:, :, None], batch.firsts):
            precision = 1 + counts * self.diagonal**2
            mean = self.diagonal * residual / precision
            second = 1 / precision + mean**2
            objective += float((precision * mean**2 - np.log(precision)).sum(dtype=np.float64)) / 2
            moments.cross[:] += residual * mean
            moments.second[:] += second
            moments.weighted_second[:] += counts * second
        moments.tally(batch.counts, objective)

    def update(self, moments: FactorSums) -> Floats:
        seen = moments.occupancy >= MIN_OCCUPANCY
        diagonal = self.diagonal.copy()
        diagonal[seen] = moments.cross[seen] / moments.weighted_second[seen]
        return (diagonal * np.sqrt(moments.second / moments.count)).astype(np.float32)


def random_basis(shape: tuple[int, int, int], seed: int) -> Floats:
    return np.random.default_rng(seed).random(shape, np.float32) - np.float32(0.5)


def _lower_root(packed: Floats) -> Floats:
    """G with G G' = the matrix."""
    upper = algebra.unpack(packed.astype(np.float32)).astype(np.float64)
    scale = np.diag(upper) + np.finfo(np.float32).tiny
    jitter = _JITTER * np.sqrt(len(upper)) * scale
    return scipy.linalg.cholesky(upper + np.diag(jitter)).T


def _multiply(loading: Floats, right: Floats) -> Floats:
    return (loading.reshape(-1, len(right)) @ right.astype(np.float32)).reshape(loading.shape)
