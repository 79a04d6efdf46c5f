"""The GMM-UBM back end: MAP-adapted means, scored frame by frame on the UBM's best Gaussians."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from sre.arrays import Floats, Ints, Mask
from sre.errors import InputError, parameter
from sre.jit import LANES, kernel, round_up, simd
from sre.models.gmm.diagonal import DiagGmm
from sre.models.inputs import InputShape
from sre.models.protocols import Backend

MODELS_AT_A_TIME = 128
FRAMES_AT_A_TIME = 2048  # so that the running sums of frames and models stay in the cache
GAUSSIANS_AT_A_TIME = 8  # copied from each model together: shorter reads would each wait for memory
LOWEST_EXPONENT = -60.0  # anything smaller adds nothing to a sum that holds a 1


@dataclass(frozen=True, eq=False)
class GmmUbm(Backend):
    """A speaker's row holds [-|d|^2 / 2, d] for each Gaussian, where d is the shift of its mean in units of sigma.

    Its product with [1, (x - mean) / sigma] is what the shift adds to that Gaussian's log-likelihood.
    """

    kind: ClassVar[str] = "gmm_ubm"

    ubm: DiagGmm
    relevance: float = 16.0
    top_n: int = 20

    def __post_init__(self) -> None:
        if not 0 < self.relevance < np.inf or self.top_n < 1:
            raise InputError(
                f"{parameter('relevance', self.relevance)} and {parameter('top_n', self.top_n)} must both be positive"
            )

    @property
    def input_dim(self) -> int:
        return self.ubm.input_dim

    @property
    def takes(self) -> InputShape:
        return self.ubm.takes

    @property
    def row_dim(self) -> int:
        return self.ubm.num_gauss * (1 + self.input_dim)

    def enroll(self, speakers: Sequence[Sequence[Floats]]) -> Floats:
        """A row for each speaker, from the features of that speaker's recordings."""
        rows = np.empty((len(speakers), self.ubm.num_gauss, 1 + self.input_dim), np.float32)
        for row, recordings in zip(rows, speakers):
            statistics = self.ubm.extract(recordings).sum(axis=0)
            row[:, 1:] = statistics[:, 1:] / (statistics[:, :1] + self.relevance)
            row[:, 0] = -0.5 * (row[:, 1:] ** 2).sum(axis=1)
        return rows.reshape(len(speakers), self.row_dim)

    def looks_enrolled(self, rows: Floats) -> bool:
        blocks = rows.reshape(-1, 1 + self.input_dim)
        squares = np.einsum("ij,ij->i", blocks[:, 1:], blocks[:, 1:])
        return np.allclose(blocks[:, 0], -0.5 * squares, rtol=0.01, atol=0.01)

    def compare(
        self, models: Floats, tests: Sequence[Floats], model_index: Ints, test_index: Ints
    ) -> tuple[Floats, None]:
        self.check_models(models, self.row_dim)
        scores = np.zeros(len(model_index))
        for test, frames in enumerate(tests):
            rows = np.flatnonzero(test_index == test)
            scores[rows] = self.score(models, frames, model_index[rows])
        return scores, None

    def score(self, models: Floats, feats: Floats, index: Ints | None = None) -> Floats:
        """The mean log-likelihood ratio of one test's frames for each of `models`, or of `models[index]`."""
        if models.shape[1:] != (self.row_dim,):
            raise InputError(f"speaker models of shape {models.shape} do not fit this UBM; enrol them again with it")
        chosen = np.arange(len(models))[slice(None) if index is None else index]
        totals = np.zeros(len(chosen))
        if not len(feats):
            return totals
        self.ubm.check_frames(feats)
        models = np.require(models, np.float32, ["C", "W"]).reshape(len(models), self.ubm.num_gauss, 1 + self.input_dim)
        for start in range(0, len(feats), FRAMES_AT_A_TIME):
            frames = np.require(feats[start : start + FRAMES_AT_A_TIME], np.float32, ["C", "W"])
            alignment = self._align(frames)
            for first in range(0, len(chosen), MODELS_AT_A_TIME):
                some = slice(first, first + MODELS_AT_A_TIME)
                totals[some] += self._summed_ratios(models, chosen[some], frames, *alignment)
        return totals / len(feats)

    @cached_property
    def _whitening(self) -> tuple[Floats, Floats]:
        return self.ubm.means.astype(np.float32), (self.ubm.variances**-0.5).astype(np.float32)

    def _align(self, frames: Floats) -> tuple[Floats, Ints, Ints]:
        """The scores of each frame's best Gaussians; their cells sorted by Gaussian; where each Gaussian starts."""
        scores = self.ubm.aligner.scores(frames)
        top_n = min(self.top_n, self.ubm.num_gauss)
        # numpy partitions values many times faster than indices.
        lowest = np.partition(scores, -top_n, axis=1)[:, -top_n].copy()
        top_scores = np.empty((len(frames), top_n), np.float32)
        best = np.zeros(top_scores.size + self.ubm.num_gauss, np.uint16)  # numpy sorts short integers in linear time
        _pick_best(scores, lowest, best, top_scores)
        gaussians = best[: top_scores.size]
        starts = np.concatenate([[0], np.cumsum(np.bincount(gaussians, minlength=self.ubm.num_gauss))])
        return top_scores, np.argsort(gaussians, kind="stable"), starts

    def _summed_ratios(
        self, models: Floats, chosen: Ints, frames: Floats, top_scores: Floats, cells: Ints, starts: Ints
    ) -> Floats:
        columns, width = round_up(len(chosen)), 1 + self.input_dim
        shifts = np.zeros((GAUSSIANS_AT_A_TIME, columns // LANES, width, LANES), np.float32)
        scratch = shifts, np.ones((LANES, width), np.float32), np.empty((LANES, LANES), np.float32)
        peaks = np.full((len(frames), columns), -1e38, np.float32)
        sums = np.zeros_like(peaks)
        adapted = np.zeros(len(chosen), bool)
        _sum_mixtures(
            models, chosen, frames, *self._whitening, top_scores, cells, starts, *scratch, peaks, sums, adapted
        )
        sums /= np.exp(top_scores).sum(axis=1, keepdims=True)
        peaks += np.log(sums, out=sums)
        # A model that equals the UBM scores exactly 0, not a rounding error.
        return np.where(adapted, peaks.sum(axis=0, dtype=np.float64)[: len(chosen)], 0.0)


@kernel
def _pick_best(scores: Floats, lowest: Floats, best: Ints, top_scores: Floats) -> None:
    """List the Gaussians that reach each frame's `lowest` score, and their scores less the frame's highest."""
    top_n = top_scores.shape[1]
    for t in range(len(scores)):
        listed, count = best[t * top_n :], np.uint64(0)
        for gaussian in range(scores.shape[1]):
            listed[count] = gaussian
            count += np.uint64(scores[t, gaussian] >= lowest[t])
        for rank in range(top_n, np.int64(count)):  # Ties with the lowest must not crowd out a better one.
            if scores[t, listed[rank]] > lowest[t]:
                tied = top_n - 1
                while scores[t, listed[tied]] > lowest[t]:
                    tied -= 1
                listed[tied] = listed[rank]
        highest = lowest[t]
        for rank in range(top_n):
            highest = max(highest, scores[t, listed[rank]])
        for rank in range(top_n):
            top_scores[t, rank] = scores[t, listed[rank]] - highest


@kernel(fastmath=True)
def _sum_mixtures(
    models: Floats,
    chosen: Ints,
    frames: Floats,
    means: Floats,
    inverse_sigmas: Floats,
    top_scores: Floats,
    cells: Ints,
    starts: Ints,
    shifts: Floats,
    whitened: Floats,
    gains: Floats,
    peaks: Floats,
    sums: Floats,
    adapted: Mask,
) -> None:
    """Each frame's likelihood under each model, as `sums * exp(peaks)`, gathered Gaussian by Gaussian.

    The chosen models are padded to tiles = ceil(len(chosen) / LANES), and width = 1 + dimensions.
    models: speakers x Gaussians x width
    frames: frames x dimensions
    means, inverse_sigmas: Gaussians x dimensions
    top_scores, cells, starts: frames x top_n, frames * top_n and Gaussians + 1, from `_align`
    shifts: scratch of zeros, GAUSSIANS_AT_A_TIME x tiles x width x LANES
    whitened: scratch of ones, LANES x width
    gains: scratch, LANES x LANES
    peaks, sums: frames x (tiles * LANES)
    adapted: len(chosen)
    """
    width, rows, bases = models.shape[2], np.empty(LANES, np.int64), np.empty(LANES, np.float32)
    for gaussian in range(len(means)):
        slot = gaussian % GAUSSIANS_AT_A_TIME
        if slot == 0:
            for m in range(len(chosen)):
                for ahead in range(min(GAUSSIANS_AT_A_TIME, len(means) - gaussian)):
                    source, target = models[chosen[m], gaussian + ahead], shifts[ahead, m // LANES]
                    for f in range(width):
                        target[f, m % LANES] = source[f]
                    adapted[m] |= source[0] != 0
        for first in range(starts[gaussian], starts[gaussian + 1], LANES):
            some = cells[first : min(first + LANES, starts[gaussian + 1])]
            for i in range(len(some)):
                t, rank = divmod(np.uint32(some[i]), np.uint32(top_scores.shape[1]))
                rows[i], bases[i] = t, top_scores[t, rank]
                for f in range(width - 1):
                    whitened[i, f + 1] = (frames[t, f] - means[gaussian, f]) * inverse_sigmas[gaussian, f]
            for tile in range(shifts.shape[1]):
                _multiply(whitened, shifts, (slot * shifts.shape[1] + tile) * width * LANES, gains)
                for i in range(len(some)):
                    at, score = rows[i] * sums.shape[1] + tile * LANES, simd.load(gains, i * LANES) + bases[i]
                    peak, total = simd.load(peaks, at), simd.load(sums, at)
                    rise = score - peak
                    ratio = simd.exp(simd.maximum(simd.pick(rise, peak - score, rise), LOWEST_EXPONENT))
                    simd.store(sums, at, simd.pick(rise, total * ratio + 1, total + ratio))
                    simd.store(peaks, at, simd.maximum(score, peak))


@kernel
def _multiply(rows: Floats, columns: Floats, start: int, product: Floats) -> None:
    """Eight rows times the tile of LANES columns at `start`. BLAS would spend as long on packing so small a product.

    rows: 8 x width, however few of them are in use
    columns: at least start + width * LANES in all
    product: 8 x LANES
    """
    a = b = c = d = e = f = g = h = simd.filled(0)
    for n in range(rows.shape[1]):
        x = simd.load(columns, start + n * LANES)
        a, b, c, d = a + rows[0, n] * x, b + rows[1, n] * x, c + rows[2, n] * x, d + rows[3, n] * x
        e, f, g, h = e + rows[4, n] * x, f + rows[5, n] * x, g + rows[6, n] * x, h + rows[7, n] * x
    for number, sums in enumerate((a, b, c, d, e, f, g, h)):
        simd.store(product, number * LANES, sums)
