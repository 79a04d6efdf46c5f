"""Maximum-likelihood training of diagonal mixtures: accumulate, sum, update, and growth by splitting."""

import logging
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import reduce
from itertools import islice
from operator import add
from typing import ClassVar

import numpy as np

from sre.arrays import Floats
from sre.errors import InputError
from sre.models.gmm import DiagGmm, check_size

logger = logging.getLogger(__name__)

CHUNK_FRAMES = 4096  # summed in float32 by one thread; fixed, so that the number of threads changes nothing
CHUNKS_IN_FLIGHT = 64
VARIANCE_FLOOR = 1e-3  # of the variance of all frames
MIN_OCCUPANCY = 5.0  # frames; a Gaussian with fewer keeps its mean and variance
MIN_FRAMES_PER_GAUSS = 20
GROWTH = 1.3
GROWTH_SCHEDULE = (2, 60)  # (iterations, frames per Gaussian) at each size on the way
FINAL_SCHEDULE = ((8, 60), (6, 120), (4, 250), (2, 500))  # the same at the full size
MIN_SUBSET_FRAMES = 4096


@dataclass(frozen=True, eq=False)
class GmmAccumulator:
    """Posterior-weighted sums of [1, z, z^2] for each Gaussian, in the standardised units of the model's aligner."""

    kind: ClassVar[str] = "gmm_accumulator"

    moments: Floats
    log_likelihood: float
    frames: int

    def __add__(self, other: "GmmAccumulator") -> "GmmAccumulator":
        return GmmAccumulator(
            self.moments + other.moments, self.log_likelihood + other.log_likelihood, self.frames + other.frames
        )


def accumulate(gmm: DiagGmm, recordings: Iterable[Floats], num_threads: int = 1) -> GmmAccumulator:
    """The E-step over a stream of recordings."""
    aligner = gmm.aligner

    def accumulate_chunk(frames: Floats) -> GmmAccumulator:
        gmm.check_frames(frames)
        sums, log_likelihoods = aligner.moments(frames, order=2)
        return GmmAccumulator(sums, float(log_likelihoods.sum(dtype=np.float64)), len(frames))

    total = GmmAccumulator(np.zeros((gmm.num_gauss, 1 + 2 * gmm.input_dim)), 0.0, 0)
    chunks = _chunks(recordings)
    with ThreadPoolExecutor(num_threads) as threads:
        while batch := list(islice(chunks, CHUNKS_IN_FLIGHT)):
            total = reduce(add, threads.map(accumulate_chunk, batch), total)
    return total


def update(gmm: DiagGmm, accumulator: GmmAccumulator) -> DiagGmm:
    """The M-step. `accumulator` must have been gathered with `gmm`."""
    if not accumulator.frames:
        raise InputError("no frames were accumulated; check the training list and the voice activity detection")
    counts, first, second = np.split(accumulator.moments, [1, 1 + gmm.input_dim], axis=1)
    centre, scale = gmm.aligner.centre, gmm.aligner.scale.astype(np.float64)
    occupancy = np.maximum(counts, 1e-3)
    means = first / occupancy
    # A constant dimension keeps the unit variance that it started with.
    spread = second.sum(axis=0) / counts.sum() - (first.sum(axis=0) / counts.sum()) ** 2
    floor = np.where(spread > 1e-6, VARIANCE_FLOOR * spread, 1.0)
    variances = np.maximum(second / occupancy - means**2, floor)
    trusted = counts >= min(MIN_OCCUPANCY, counts.max())
    return DiagGmm(
        occupancy[:, 0] / occupancy.sum(),
        np.where(trusted, centre + scale * means, gmm.means),
        np.where(trusted, scale**2 * variances, gmm.variances),
        training_frames=gmm.training_frames,
    )


def train_gmm(frames: Floats, num_gauss: int, num_threads: int = 1) -> DiagGmm:
    """Grow a mixture on frames held in memory, by splitting and EM on growing random subsets."""
    if not len(frames):
        raise InputError("there are no frames to train on; check the training list and the voice activity detection")
    check_size(num_gauss, frames.shape[1])
    supported = max(1, len(frames) // MIN_FRAMES_PER_GAUSS)
    if num_gauss > supported:
        logger.warning(
            "Lowered the number of Gaussians from %d to %d: only %d frames", num_gauss, supported, len(frames)
        )
        num_gauss = supported
    random = np.random.default_rng(0)

    def iterate(gmm: DiagGmm, iterations: int, frames_per_gauss: int) -> DiagGmm:
        size = min(len(frames), max(MIN_SUBSET_FRAMES, frames_per_gauss * gmm.num_gauss))
        for _ in range(iterations):
            # A fresh subset each time costs no more, and keeps EM from fitting the noise of one.
            rows = np.sort(random.choice(len(frames), size, replace=False, shuffle=False))
            subset = (frames[rows[start : start + CHUNK_FRAMES]] for start in range(0, size, CHUNK_FRAMES))
            gmm = update(gmm, accumulate(gmm, subset, num_threads))
        return gmm

    gmm = _single_gaussian(frames)
    while gmm.num_gauss < num_gauss:
        size = min(num_gauss, int(np.ceil(GROWTH * gmm.num_gauss)))
        gmm = iterate(_split(gmm, size, random), *GROWTH_SCHEDULE)
    for iterations, frames_per_gauss in FINAL_SCHEDULE:
        gmm = iterate(gmm, iterations, frames_per_gauss)
    return replace(gmm, training_frames=len(frames))


def _single_gaussian(frames: Floats) -> DiagGmm:
    mean = frames.mean(axis=0, dtype=np.float64)
    variance = sum(((chunk - mean) ** 2).sum(axis=0) for chunk in _chunks([frames])) / len(frames)
    constant = variance <= (np.finfo(np.float32).eps * mean) ** 2 + np.finfo(np.float32).tiny
    return DiagGmm(np.ones(1), mean[None], np.where(constant, np.maximum(1.0, mean**2), variance)[None])


def _split(gmm: DiagGmm, num_gauss: int, random: np.random.Generator) -> DiagGmm:
    """Split the heaviest Gaussians in two, to reach `num_gauss`."""
    chosen = np.argsort(-gmm.weights, kind="stable")[: num_gauss - gmm.num_gauss]
    shifts = 0.2 * np.sqrt(gmm.variances[chosen]) * random.choice([-1.0, 1.0], (len(chosen), gmm.input_dim))
    weights, means = gmm.weights.copy(), gmm.means.copy()
    weights[chosen] /= 2
    means[chosen] -= shifts
    return DiagGmm(
        np.concatenate([weights, weights[chosen]]),
        np.concatenate([means, gmm.means[chosen] + shifts]),
        np.concatenate([gmm.variances, gmm.variances[chosen]]),
    )


def _chunks(recordings: Iterable[Floats]) -> Iterator[Floats]:
    """The recordings' frames, regrouped into pieces of CHUNK_FRAMES."""
    pending: list[Floats] = []
    room = CHUNK_FRAMES
    for frames in recordings:
        while len(frames):
            pending.append(frames[:room])
            frames, room = frames[room:], room - len(pending[-1])
            if not room:
                yield np.concatenate(pending)
                pending, room = [], CHUNK_FRAMES
    if pending:
        yield np.concatenate(pending)
