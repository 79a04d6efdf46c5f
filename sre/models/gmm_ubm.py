"""The GMM-UBM back end: MAP-adapted means, scored frame by frame on the UBM's best Gaussians."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from sre.arrays import Floats, Ints
from sre.errors import InputError
from sre.jit import kernel
from sre.models.gmm import DiagGmm

MODELS_AT_A_TIME = 127  # with the UBM, whole vector registers
FRAMES_AT_A_TIME = 2048
LOWEST_EXPONENT = -60.0  # denormal numbers are slow, and add nothing to a sum that holds a 1


@dataclass(frozen=True, eq=False)
class GmmUbm:
    """A speaker's row holds [-|d|^2 / 2, d] for each Gaussian, where d is the shift of its mean in units of sigma.

    Its product with [1, (x - mean) / sigma] is what the shift adds to that Gaussian's log-likelihood.
    """

    kind: ClassVar[str] = "gmm_ubm"

    ubm: DiagGmm
    relevance: float = 16.0
    top_n: int = 20

    def __post_init__(self) -> None:
        if not 0 < self.relevance < np.inf or self.top_n < 1:
            raise InputError(f"relevance {self.relevance} and top-n {self.top_n} must both be positive")

    @property
    def input_dim(self) -> int:
        return self.ubm.input_dim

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

    def score(self, models: Floats, feats: Floats, index: Ints | None = None) -> Floats:
        """The mean log-likelihood ratio of one test's frames for each of `models`, or of `models[index]`."""
        if models.shape[1:] != (self.row_dim,):
            raise InputError(f"speaker models of shape {models.shape} do not fit this UBM; enrol them again with it")
        chosen = np.arange(len(models))[slice(None) if index is None else index]
        totals = np.zeros(len(chosen))
        if not len(feats):
            return totals
        self.ubm.check_frames(feats)
        models = np.require(models, np.float32, "CW").reshape(len(models), self.ubm.num_gauss, 1 + self.input_dim)
        for start in range(0, len(feats), FRAMES_AT_A_TIME):
            frames = np.require(feats[start : start + FRAMES_AT_A_TIME], np.float32, "CW")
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
        best = np.argpartition(scores, -top_n, axis=1)[:, -top_n:]
        top_scores = np.take_along_axis(scores, best, axis=1)
        gaussians = best.astype(np.uint16).ravel()  # numpy sorts short integers in linear time
        cells = np.argsort(gaussians, kind="stable")
        starts = np.searchsorted(gaussians[cells], np.arange(self.ubm.num_gauss + 1))
        return np.ascontiguousarray(top_scores - top_scores.max(axis=1, keepdims=True)), cells, starts

    def _summed_ratios(
        self, models: Floats, chosen: Ints, frames: Floats, top_scores: Floats, cells: Ints, starts: Ints
    ) -> Floats:
        # The UBM goes through the same arithmetic, as a last model of zeros, so an unadapted model scores exactly 0.
        columns = len(chosen) + 1
        shifts = np.zeros((columns, 1 + self.input_dim), np.float32)
        whitened = np.ones((len(frames), 1 + self.input_dim), np.float32)
        gains = np.empty((len(frames), columns), np.float32)
        terms = np.empty((*top_scores.shape, columns), np.float32)
        peaks = np.full((len(frames), columns), np.finfo(np.float32).min)
        scratch = shifts, whitened, gains
        _adapted_scores(models, chosen, frames, *self._whitening, top_scores, cells, starts, *scratch, terms, peaks)
        log_likelihoods = peaks + np.log(np.exp(terms, out=terms).sum(axis=1))
        return (log_likelihoods[:, :-1] - log_likelihoods[:, -1:]).sum(axis=0, dtype=np.float64)


@kernel(fastmath=True)
def _adapted_scores(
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
    terms: Floats,
    peaks: Floats,
) -> None:
    """Fill `terms[frame, rank, model]` with log-likelihoods less their maximum over ranks, which goes to `peaks`."""
    num_frames, top_n, columns = terms.shape
    for gaussian in range(len(means)):
        first, count = starts[gaussian], starts[gaussian + 1] - starts[gaussian]
        if count == 0:
            continue
        for m in range(len(chosen)):
            model = chosen[m]
            for f in range(shifts.shape[1]):
                shifts[m, f] = models[model, gaussian, f]
        for i in range(count):
            t = cells[first + i] // top_n
            for f in range(frames.shape[1]):
                whitened[i, f + 1] = (frames[t, f] - means[gaussian, f]) * inverse_sigmas[gaussian, f]
        # The products are too small and too many to be called from Python.
        np.dot(whitened[:count], shifts.T, gains[:count])
        for i in range(count):
            t, rank = cells[first + i] // top_n, cells[first + i] % top_n
            base = top_scores[t, rank]
            for m in range(columns):
                term = base + gains[i, m]
                terms[t, rank, m] = term
                peaks[t, m] = term if term > peaks[t, m] else peaks[t, m]
    lowest = np.float32(LOWEST_EXPONENT)
    for t in range(num_frames):
        for rank in range(top_n):
            for m in range(columns):
                term = terms[t, rank, m] - peaks[t, m]
                terms[t, rank, m] = term if term > lowest else lowest
