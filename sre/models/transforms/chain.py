"""Chains of fixed maps that prepare vectors for a back end."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from sre.arrays import Floats, Mask
from sre.models.factors.stats import StatsBatch
from sre.models.factors.subspace import Subspace


def has_speech(rows: Floats) -> Mask:
    """A row of zeros stands for a recording without speech."""
    return np.asarray(rows.reshape(len(rows), -1).any(axis=1))


def unit_length(rows: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    return rows / np.where(lengths > 0, lengths, 1)[:, None]


@dataclass(frozen=True)
class MapSupervector:
    """Statistics to MAP offsets from the UBM, scaled so that dot products bound the divergence of two GMMs."""

    kind: ClassVar[str] = "map_supervector"
    weights: Floats
    relevance: float

    def apply(self, stats: Floats) -> Floats:
        scale = np.sqrt(self.weights).astype(np.float32) / (stats[:, :, 0] + np.float32(self.relevance))
        return (stats[:, :, 1:] * scale[:, :, None]).reshape(len(stats), -1)


@dataclass(frozen=True)
class CompensatedSupervector:
    """Statistics to blocks (f - N U x) / sqrt(N + 1): the channel removed, and equal noise in every block."""

    kind: ClassVar[str] = "compensated_supervector"
    eigenchannels: Floats

    @cached_property
    def _channels(self) -> Subspace:
        return Subspace(self.eigenchannels)

    def apply(self, stats: Floats) -> Floats:
        batch = StatsBatch.stack(stats, len(stats), self.eigenchannels.shape)
        batch.remove(self._channels.offsets(self._channels.means(batch)))
        return (batch.firsts / np.sqrt(batch.counts + 1)[:, :, None]).reshape(len(stats), -1)


@dataclass(frozen=True)
class BlockAffine:
    """Centres a supervector, then applies one matrix to each of its blocks."""

    kind: ClassVar[str] = "block_affine"
    mean: Floats  # Blocks by their size.
    matrix: Floats

    def apply(self, rows: Floats) -> Floats:
        return ((rows - self.mean.ravel()).reshape(-1, len(self.matrix)) @ self.matrix).reshape(len(rows), -1)


@dataclass(frozen=True)
class Affine:
    kind: ClassVar[str] = "affine"
    mean: Floats
    matrix: Floats  # Input by output.

    def apply(self, rows: Floats) -> Floats:
        return ((rows - self.mean) @ self.matrix).astype(np.float32)


@dataclass(frozen=True)
class Nap:
    """Centres, then takes from each of some orthonormal directions a share: all of it in classical NAP."""

    kind: ClassVar[str] = "nap"
    mean: Floats
    directions: Floats  # One in each row.
    removed: Floats

    def apply(self, rows: Floats) -> Floats:
        rows = rows - self.mean
        rows -= (rows @ self.directions.T * self.removed) @ self.directions
        return rows


@dataclass(frozen=True)
class LengthNorm:
    kind: ClassVar[str] = "length_norm"

    def apply(self, rows: Floats) -> Floats:
        return unit_length(rows)


TransformStage = MapSupervector | CompensatedSupervector | BlockAffine | Affine | Nap | LengthNorm


@dataclass(frozen=True)
class Transform:
    kind: ClassVar[str] = "transform"
    input_shape: tuple[int, ...]
    stages: tuple[TransformStage, ...] = ()

    def then(self, *stages: TransformStage) -> Self:
        return replace(self, stages=self.stages + stages)

    def extract(self, inputs: Sequence[Floats]) -> Floats:
        rows: Floats = np.array(inputs, np.float32)
        silent = ~has_speech(rows)
        for stage in self.stages:
            rows = stage.apply(rows)
        rows[silent] = 0
        return rows

    def extract_groups(self, groups: Sequence[Sequence[Floats]]) -> list[Floats]:
        """For each group, the rows of its recordings that hold speech."""
        rows = self.extract([member for group in groups for member in group])
        spoken = has_speech(rows)
        ends = np.searchsorted(np.flatnonzero(spoken), np.cumsum([len(group) for group in groups[:-1]]))
        return np.split(rows if spoken.all() else rows[spoken], ends)
