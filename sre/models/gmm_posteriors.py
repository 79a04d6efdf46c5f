"""The one posterior computation behind UBM training, statistics and top-N scoring.

A frame x becomes [1, z, z^2], where z is x standardised, so its log-likelihoods are a row of a matrix product.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sre.arrays import Floats, Ints
from sre.jit import kernel

LANES = 8  # float32 numbers in a vector register, and flags in a 64-bit word
BLOCK_CELLS = 1 << 16  # log-likelihoods computed at a time: they are scanned while still in the cache
MIN_BLOCK_FRAMES = 256  # fewer would not repay BLAS for packing the coefficients
MAX_DEVIATIONS = 1e6  # frames further out are clipped, so that their squares stay finite in float32
IMPOSSIBLE = -1e30  # the log-likelihood of a padding column
MAGNITUDE_BITS = 0x7FFFFFFF


def _round_up(size: int) -> int:
    return -(-size // LANES) * LANES


@dataclass(frozen=True)
class Candidates:
    """Some of a mixture's Gaussians, with a column of coefficients for each, padded to whole registers."""

    gaussians: Ints
    coefficients: Floats


class Aligner:
    """Aligns frames with the Gaussians of a diagonal mixture. Threads may share one."""

    def __init__(self, weights: Floats, means: Floats, variances: Floats) -> None:
        self.num_gauss, self.dim = means.shape
        # Standardising keeps float32 accurate for features far from zero.
        self.centre = (weights @ means).astype(np.float32)
        self.scale = np.sqrt(weights @ (variances + (means - self.centre) ** 2)).astype(np.float32)
        offsets = means - self.centre
        constants = np.log(weights) - 0.5 * (np.log(2 * np.pi * variances) + offsets**2 / variances).sum(axis=1)
        self._rows = np.column_stack([constants, offsets * self.scale / variances, -0.5 * self.scale**2 / variances])
        self.everything = self.candidates(np.arange(self.num_gauss))

    def candidates(self, gaussians: Ints) -> Candidates:
        coefficients = np.zeros((1 + 2 * self.dim, _round_up(len(gaussians))), np.float32)
        coefficients[0] = IMPOSSIBLE
        coefficients[:, : len(gaussians)] = self._rows[gaussians].T
        return Candidates(gaussians.astype(np.uint32), coefficients)

    def blocks(self, frames: Floats, rows: Ints, candidates: Candidates) -> Iterator[tuple[Ints, Floats, Floats]]:
        """Yield (rows, [1, z, z^2], ln w N(x) of each candidate) for blocks of `frames[rows]`, in reused buffers."""
        frames = np.require(frames, np.float32, "CW")
        terms, columns = candidates.coefficients.shape
        step = max(MIN_BLOCK_FRAMES, BLOCK_CELLS // max(columns, terms))
        expanded = np.zeros((min(step, len(rows)), _round_up(terms)), np.float32)
        scores = np.empty((len(expanded), columns), np.float32)
        for start in range(0, len(rows), step):
            block = rows[start : start + step]
            size = len(block)
            _expand(frames, block, self.centre, 1 / self.scale, expanded)
            np.matmul(expanded[:size, :terms], candidates.coefficients, out=scores[:size])
            yield block, expanded[:size], scores[:size]

    def moments(
        self, frames: Floats, lengths: list[int], groups: list[tuple[Ints, Candidates]], beam: float, order: int
    ) -> tuple[Floats, Floats]:
        """Posterior-weighted sums of [1, z, z^2] up to `order`, and the log-likelihood of each frame.

        `frames` holds recordings of the given `lengths`, each of which gets its own sums. Each of the `groups` names
        rows and the Gaussians to try on them. Gaussians more than `beam` below a frame's best get no posterior.
        """
        width = 1 + order * self.dim
        sums = np.zeros((len(lengths), self.num_gauss, _round_up(width)), np.float32)
        owners = np.repeat(np.arange(len(lengths)), lengths)
        log_likelihoods = np.empty(len(frames), np.float32)
        for rows, candidates in groups:
            columns = candidates.coefficients.shape[1]
            flags = np.empty(columns, np.uint8)
            hits = np.empty((2, columns + 1), np.uint32)
            scratch = flags, flags.view(np.uint64), hits[0], hits[1], np.empty(columns, np.float32)
            for block, expanded, scores in self.blocks(frames, rows, candidates):
                _add_moments(
                    scores, candidates.gaussians, float(beam), block, expanded, owners, sums, log_likelihoods, *scratch
                )
        return sums[:, :, :width], log_likelihoods


@kernel(fastmath=True)
def _expand(frames: Floats, rows: Ints, centre: Floats, inverse_scale: Floats, expanded: Floats) -> None:
    dim = np.uint64(len(centre))
    one, limit = np.uint64(1), np.float32(MAX_DEVIATIONS)
    for t in range(len(rows)):
        row = rows[t]
        expanded[t, 0] = 1
        for f in range(dim):
            z = (frames[row, f] - centre[f]) * inverse_scale[f]
            z = limit if z > limit else -limit if z < -limit else z
            expanded[t, one + np.uint64(f)] = z
            expanded[t, one + dim + np.uint64(f)] = z * z


@kernel(fastmath=True)
def _add_moments(
    scores: Floats,
    gaussians: Ints,
    beam: float,
    rows: Ints,
    expanded: Floats,
    owners: Ints,
    sums: Floats,
    log_likelihoods: Floats,
    flags: Ints,
    flag_words: Ints,
    hit_words: Ints,
    hits: Ints,
    shares: Floats,
) -> None:
    # Indices are unsigned so that numba adds no test for negative ones.
    for t in range(len(rows)):
        # LLVM vectorises a maximum only of integers. Floats sort like their bits, with the negative ones flipped.
        top = np.int32(-(1 << 31))
        for c in range(scores.shape[1]):
            bits = np.float32(scores[t, c]).view(np.int32)
            top = max(top, np.int32(bits ^ ((bits >> 31) & MAGNITUDE_BITS)))
        best = np.int32(top ^ ((top >> 31) & MAGNITUDE_BITS)).view(np.float32)
        threshold = best - np.float32(beam)
        for c in range(scores.shape[1]):
            flags[c] = scores[t, c] >= threshold

        # Few flags are set, at unpredictable places: collect them eight at a time, without branches.
        num_words = num_hits = np.uint64(0)
        for word in range(len(flag_words)):
            hit_words[num_words] = word
            num_words += np.uint64(flag_words[word] != 0)
        for i in range(num_words):
            first = np.uint64(hit_words[i] * LANES)
            for lane in range(LANES):
                hits[num_hits] = first + np.uint64(lane)
                num_hits += flags[first + np.uint64(lane)]

        total = np.float32(0)
        for i in range(num_hits):
            shares[i] = math.exp(scores[t, hits[i]] - best)
            total += shares[i]
        log_likelihoods[rows[t]] = best + math.log(total)
        owner = owners[rows[t]]
        for i in range(num_hits):
            gaussian, posterior = gaussians[hits[i]], shares[i] / total
            for f in range(sums.shape[2]):
                sums[owner, gaussian, f] += posterior * expanded[t, f]
