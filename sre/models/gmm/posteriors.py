"""The one posterior computation behind UBM training, statistics and top-N scoring.

A frame x becomes the terms [1, z, z^2], where z is x standardised, so its log-likelihoods are one row of a matrix
product. A low-rank form of it, over a shortlist, picks the few Gaussians that are evaluated in full.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from sre.arrays import Floats, Ints
from sre.jit import LANES, round_up
from sre.models.gmm.kernels import WORD, add_moments, expand, make_scratch
from sre.models.gmm.shortlists import Selection, coefficients_of, make_selection

BEAM = 4.5  # a Gaussian whose log-likelihood is further below a frame's best gets no posterior
EXACT_BEAM = 25.0  # what lies further down is lost in float32 anyway
MIN_GAUSSIANS_TO_SELECT = 128  # in a smaller mixture, selecting costs what it saves

FRAMES_AT_A_TIME = 1 << 15
BLOCK_CELLS = 1 << 17  # log-likelihoods computed at a time: they are scanned while still in the cache
MIN_BLOCK_FRAMES = 256  # fewer would not repay BLAS for packing the coefficients


class Aligner:
    """Aligns frames with the Gaussians of a diagonal mixture. Threads may share one."""

    def __init__(self, weights: Floats, means: Floats, variances: Floats, exact: bool) -> None:
        self.num_gauss, self.dim = means.shape
        self.exact = exact
        # Standardising keeps float32 accurate for features far from zero.
        self.centre = (weights @ means).astype(np.float32)
        self.scale = np.sqrt(weights @ (variances + (means - self.centre) ** 2)).astype(np.float32)
        scale = self.scale.astype(np.float64)
        self._standardised = weights, (means - self.centre) / scale, variances / scale**2
        coefficients = coefficients_of(*self._standardised)
        coefficients[:, 0] -= np.log(scale).sum()
        # What the Gaussians share does not affect posteriors. Without it a frame's scores average zero.
        self._shared = weights @ coefficients
        self._coefficients = _padded(coefficients - self._shared)

    @cached_property
    def selection(self) -> Selection | None:
        if self.exact or self.num_gauss < MIN_GAUSSIANS_TO_SELECT:
            return None
        return make_selection(*self._standardised, LANES)

    def scores(self, frames: Floats) -> Floats:
        """ln w N(x) for every frame and Gaussian, up to a constant for each frame."""
        return self._terms([frames]) @ self._coefficients.T

    def moments(self, recordings: Sequence[Floats], order: int) -> tuple[Floats, Floats]:
        """Posterior-weighted sums of [1, z, z^2] up to `order`, by recording and Gaussian; and ln p(x) by frame.

        The rows of sums are padded to whole vector registers.
        """
        lengths, width = [len(recording) for recording in recordings], 1 + order * self.dim
        owners, firsts = np.repeat(np.arange(len(recordings)), lengths), np.cumsum([0, *lengths])
        sums = np.zeros((len(recordings), self.num_gauss, round_up(width)), np.float32)
        log_likelihoods = np.empty(len(owners), np.float32)
        model = self._coefficients, _padded(self._shared), np.float32(EXACT_BEAM if self.exact else BEAM)
        scratch: tuple[Any, ...] = make_scratch(self.num_gauss)
        for start in range(0, len(owners), FRAMES_AT_A_TIME):
            end = start + FRAMES_AT_A_TIME
            terms = self._terms([one[max(0, start - at) : max(0, end - at)] for one, at in zip(recordings, firsts)])
            outputs = owners[start:], sums, log_likelihoods[start:]
            for rows, gaussians, estimates in self._estimates(terms):
                add_moments(terms, estimates, gaussians, rows, *model, *outputs, *scratch)
        return sums, log_likelihoods

    def _terms(self, recordings: Sequence[Floats]) -> Floats:
        terms = np.empty((sum(map(len, recordings)), self._coefficients.shape[1]), np.float32)
        done = 0
        for frames in filter(len, recordings):
            expand(np.require(frames, np.float32, ["C", "W"]), self.centre, self.scale, terms[done:])
            done += len(frames)
        return terms

    def _estimates(self, terms: Floats) -> Iterator[tuple[Ints, Ints, Floats]]:
        """Some rows of `terms` at a time, with the Gaussians to try on them and their estimated log-likelihoods."""
        selection = self.selection
        projected = terms[:, : len(selection.projection)] @ selection.projection if selection else terms
        everyone = selection.estimators if selection else self._coefficients
        groups: list[tuple[Ints, Ints, Floats]] = [(np.arange(len(terms)), np.arange(self.num_gauss), everyone)]
        if selection and selection.shortlists:
            blocks = _blocks(len(terms), len(selection.clusters))
            best = [(projected[block] @ selection.clusters.T).argmax(axis=1) for block in blocks]
            clusters = np.concatenate(best).astype(np.uint16)  # numpy sorts short integers in linear time
            members = np.split(np.argsort(clusters, kind="stable"), np.cumsum(np.bincount(clusters)))
            groups = list(zip(members, selection.shortlists, selection.listed_estimators))
        space = np.empty(2 * max(BLOCK_CELLS, MIN_BLOCK_FRAMES * self.num_gauss) + WORD, np.float32)
        for rows, gaussians, estimators in groups:
            for block in _blocks(len(rows), len(gaussians)):
                chosen = projected.take(rows[block], axis=0)
                estimates = np.ndarray((len(chosen), len(gaussians)), np.float32, space)
                yield rows[block], gaussians, np.matmul(chosen, estimators.T, out=estimates)


def _blocks(num_frames: int, num_columns: int) -> list[slice]:
    count = num_frames // max(MIN_BLOCK_FRAMES, BLOCK_CELLS // num_columns) or min(1, num_frames)
    return [slice(number * num_frames // count, (number + 1) * num_frames // count) for number in range(count)]


def _padded(values: Floats) -> Floats:
    """A float32 copy whose rows fill whole vector registers."""
    padded = np.zeros((*values.shape[:-1], round_up(values.shape[-1])), np.float32)
    padded[..., : values.shape[-1]] = values
    return padded
