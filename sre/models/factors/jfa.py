"""Joint factor analysis: means = UBM means + V y + D z + U x, in the UBM's standard deviations."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import ClassVar

import numpy as np
import scipy

from sre.arrays import Floats
from sre.errors import InputError, parameter
from sre.models.factors import algebra
from sre.models.factors.stats import StatsBatch, batched, check_stats
from sre.models.factors.subspace import Subspace, check_definite
from sre.models.inputs import InputShape
from sre.models.protocols import Extractor, LinearBackend


@dataclass(frozen=True)
class Jfa(Extractor, LinearBackend):
    """An absent V or U has rank 0; an absent D is None."""

    kind: ClassVar[str] = "jfa"

    eigenvoices: Floats  # V: Gaussians x features x rank
    eigenchannels: Floats  # U: Gaussians x features x rank
    diagonal: Floats | None = None  # D: Gaussians x features

    @property
    def takes(self) -> InputShape:
        return InputShape.statistics(*self.eigenvoices.shape[:2])

    @cached_property
    def _voices(self) -> Subspace:
        return Subspace(self.eigenvoices)

    @cached_property
    def _channels(self) -> Subspace:
        return Subspace(self.eigenchannels)

    @cached_property
    def _joint(self) -> Subspace:
        if not self._voices.rank:
            return self._channels
        return Subspace(np.concatenate([self.eigenchannels, self.eigenvoices], axis=2))

    @property
    def row_dim(self) -> int:
        return self._voices.rank if self.diagonal is None else self.diagonal.size

    def extract(self, inputs: Sequence[Floats]) -> Floats:
        """The speaker factors y of each recording, estimated jointly with its channel factors."""
        return np.array(list(self.stream(inputs)), np.float32).reshape(len(inputs), self._voices.rank)

    def stream(self, inputs: Iterable[Floats]) -> Iterator[Floats]:
        if not self._voices.rank:
            raise InputError(f"this JFA has no V, so no speaker factors; train it with {parameter('rank_v')} above 0")
        for batch in self._joint.batches(inputs):
            yield from self._joint.means(batch)[:, self._channels.rank :]

    def enroll(self, speakers: Sequence[Sequence[Floats]]) -> Floats:
        """A row for each speaker: y, or with D the whole offset V y + D z."""
        if self.diagonal is None:
            voices = [voice for voice, _ in self._posteriors(speakers)]
            return np.array(voices, np.float32).reshape(len(speakers), self._voices.rank)
        rows: list[Floats] = [np.empty((0, self.row_dim), np.float32)]
        for group in batched(speakers, self._joint.batch_size):
            offsets, residuals = self.explain(group)
            rows.append((offsets + diagonal_offsets(self.diagonal, residuals)).reshape(len(group), -1))
        return np.concatenate(rows)

    def vectors(self, inputs: Sequence[Floats]) -> Floats:
        return self.enroll([[stats] for stats in inputs])

    def embed(self, tests: Sequence[Floats]) -> Floats:
        """A row for each test, such that model . test is the linear score (V y + D z)'(f - N U x) / frames."""
        rows: list[Floats] = [np.empty((0, self.row_dim), np.float32)]
        for batch in self._channels.batches(tests):
            if self._channels.rank:
                batch.remove(self._channels.offsets(self._channels.means(batch)))
            frames = batch.counts.sum(axis=1, keepdims=True)
            compensated = batch.supervectors @ self._voices.matrix if self.diagonal is None else batch.supervectors
            rows.append(compensated / np.where(frames > 0, frames, 1))
        return np.concatenate(rows)

    def supervector_root(self, weights: Floats) -> Floats:
        """R with R'R = V' diag(weights) V, for a weight per Gaussian: R y stands for the supervector in any kernel."""
        scaled = self._voices.matrix * np.sqrt(np.repeat(weights, self._voices.dim), dtype=np.float32)[:, None]
        values, vectors = np.linalg.eigh((scaled.T @ scaled).astype(np.float64))
        return (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T

    def explain(self, speakers: Sequence[Sequence[Floats]]) -> tuple[Floats, StatsBatch]:
        """Each speaker's V y, and its pooled statistics less V y and every recording's U x."""
        residuals = StatsBatch.stack(map(sum_stats, speakers), len(speakers), self.eigenvoices.shape)
        if not self._joint.rank:
            return np.zeros_like(residuals.firsts), residuals
        voices, channels = zip(*self._posteriors(speakers))
        owners = ((row, stats) for row, recordings in enumerate(speakers) for stats in recordings)
        for group in batched(chain.from_iterable(channels), self._channels.batch_size):
            for offset, (row, stats) in zip(self._channels.offsets(np.stack(group)), owners):
                residuals.firsts[row] -= stats[:, :1] * offset
        offsets = self._voices.offsets(np.stack(voices))
        residuals.remove(offsets)
        return offsets, residuals

    def _posteriors(self, speakers: Sequence[Sequence[Floats]]) -> Iterator[tuple[Floats, list[Floats]]]:
        """Each speaker's y and the x of each of its recordings."""
        batches = self._joint.batches(chain.from_iterable(speakers))
        evidence = (pair for batch in batches for pair in zip(*self._joint.evidence(batch)))
        for recordings in speakers:
            yield _solve_jointly(islice(evidence, len(recordings)), self._channels.rank, self._voices.rank)


def sum_stats(recordings: Iterable[Floats]) -> Floats:
    remaining = iter(recordings)
    total = next(remaining).astype(np.float32)
    for stats in remaining:
        check_stats(stats, total.shape)
        total += stats
    return total


def diagonal_offsets(diagonal: Floats, residuals: StatsBatch) -> Floats:
    """D z = d^2 r / (1 + N d^2): with d^2 = 1 / relevance, this is MAP adaptation."""
    variances = diagonal**2
    return variances * residuals.firsts / (1 + residuals.counts[:, :, None] * variances)


def _solve_jointly(evidence: Iterable[tuple[Floats, Floats]], rank_u: int, rank_v: int) -> tuple[Floats, list[Floats]]:
    """One y and an x per recording, from each recording's precision and projection for W = [U V].

    In the Cholesky factor [[A, B], [0, C]] of a recording's precision, C'C is what is left for y once x is
    integrated out. These add over recordings, and each x then follows by back-substitution.
    """
    identity = np.eye(rank_v, dtype=np.float32)
    precision, projection = identity.copy(), np.zeros(rank_v, np.float32)
    eliminated = []
    for packed, joint_projection in evidence:
        with algebra.one_thread():
            check_definite(algebra.factorise(packed))
            factor = algebra.unpack(packed)
            whitened = scipy.linalg.blas.strsv(factor, joint_projection, trans=1)
            remainder = factor[rank_u:, rank_u:]
            precision += remainder.T @ remainder - identity
            projection += whitened[rank_u:] @ remainder
        eliminated.append((factor[:rank_u].copy(order="F"), whitened[:rank_u]))
    with algebra.one_thread():
        voice = projection
        if rank_v:
            _, voice, failure = scipy.linalg.lapack.sposv(precision.T, projection, overwrite_a=True)
            check_definite(not failure)
        channels = [
            scipy.linalg.blas.strsv(top[:, :rank_u], whitened - top[:, rank_u:] @ voice) if rank_u else whitened
            for top, whitened in eliminated
        ]
    return voice, channels
