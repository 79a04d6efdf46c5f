"""Statistics from deliberately soft posteriors, whitened by each Gaussian's full covariance.

Noise and channels move frames across the borders between Gaussians, and a sharp alignment turns that into large
changes of the statistics. Flattened posteriors, computed from the more robust columns only, change little.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from sre.arrays import Floats, Ints
from sre.models.gmm.diagonal import DiagGmm
from sre.models.gmm.training import fit_gmm
from sre.models.inputs import InputShape
from sre.models.protocols import Extractor

_BLOCK_FRAMES = 1024
_LOWEST_EXPONENT = -30  # Keeps denormal numbers, which are slow, out of the products.
_COVARIANCE_POSTERIOR_FLOOR = 0.02  # Covariances come from the few frames above it, at a fraction of the cost.
_VARIANCE_FLOOR = 1e-6


@dataclass(frozen=True)
class SoftAligner:
    kind: ClassVar[str] = "soft_aligner"
    gmm: DiagGmm
    columns: Ints
    scale: float  # On the log-likelihoods.

    def posteriors(self, frames: Floats) -> Floats:
        scores = self.gmm.aligner.scores(frames.take(self.columns, axis=1))
        scores -= scores.max(axis=1, keepdims=True)
        scores *= self.scale
        np.exp(np.maximum(scores, _LOWEST_EXPONENT, out=scores), out=scores)
        scores /= (scores @ np.ones(scores.shape[1], np.float32))[:, None]
        return scores


@dataclass(frozen=True)
class SoftGmm(Extractor):
    kind: ClassVar[str] = "soft_gmm"
    aligner: SoftAligner
    means: Floats  # Gaussians by all columns.
    whitening: Floats  # A matrix for each Gaussian.

    @property
    def input_dim(self) -> int:
        return self.means.shape[1]

    @property
    def takes(self) -> InputShape:
        return InputShape.frames(self.input_dim)

    def with_exact_posteriors(self, exact: bool) -> Self:
        """Soft posteriors are always exact."""
        return self

    def extract(self, inputs: Sequence[Floats]) -> Floats:
        """For each recording, the matrix [N | first-order statistics, centred and whitened]."""
        stats = np.zeros((len(inputs), len(self.means), 1 + self.input_dim), np.float32)
        for sums, frames in zip(stats, inputs):
            for start in range(0, len(frames), _BLOCK_FRAMES):
                block = np.ones((min(_BLOCK_FRAMES, len(frames) - start), 1 + self.input_dim), np.float32)
                block[:, 1:] = frames[start : start + _BLOCK_FRAMES]
                sums += self.aligner.posteriors(block[:, 1:]).T @ block
        centred = stats[:, :, 1:] - stats[:, :, :1] * self.means
        stats[:, :, 1:] = (centred.swapaxes(0, 1) @ self.whitening).swapaxes(0, 1)
        return stats


def fit_soft_gmm(frames: Floats, num_gauss: int, columns: Ints, scale: float) -> SoftGmm:
    aligner = SoftAligner(fit_gmm(frames.take(columns, axis=1), num_gauss), columns, scale)
    posteriors = np.ascontiguousarray(aligner.posteriors(frames).T)
    means = posteriors @ frames / posteriors.sum(axis=1, keepdims=True)
    dim = frames.shape[1]
    scatters, counts = np.empty((len(means), dim, dim)), np.empty((len(means), 1, 1))
    for gaussian, weights in enumerate(posteriors):
        rows = np.flatnonzero(weights > _COVARIANCE_POSTERIOR_FLOOR)
        weights = weights[rows] - np.float32(_COVARIANCE_POSTERIOR_FLOOR)
        weighted = (frames[rows] - means[gaussian]) * np.sqrt(weights)[:, None]
        scatters[gaussian], counts[gaussian] = weighted.T @ weighted, weights.sum()
    pooled = (scatters.sum(axis=0) + np.diag(frames.var(axis=0))) / (counts.sum() + 1)
    covariances = (scatters + dim * pooled) / (counts + dim)

    # The symmetric root, in standardised units, leaves each coordinate with the same meaning in every Gaussian.
    deviations = np.sqrt(np.diag(pooled))
    units = 1 / np.where(np.ptp(frames, axis=0) > 0, deviations, np.inf)
    values, vectors = np.linalg.eigh(covariances * units * units[:, None])
    roots = (vectors / np.sqrt(np.maximum(values, _VARIANCE_FLOOR))[:, None]) @ vectors.swapaxes(1, 2)
    return SoftGmm(aligner, means, (units[:, None] * roots).astype(np.float32))
