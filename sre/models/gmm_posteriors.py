"""The one posterior computation behind UBM training, statistics and top-N scoring.

A frame x becomes the terms [1, z, z^2], where z is x standardised, so its log-likelihoods are one row of a matrix
product. Frames are grouped by cluster, and each group is multiplied only with its cluster's shortlist of Gaussians.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from sre.arrays import Floats, Ints
from sre.jit import kernel
from sre.models.gmm_selection import Shortlists, coefficients_of, make_shortlists

BEAM = 5.0  # a Gaussian whose log-likelihood is further below a frame's best gets no posterior
EXACT_BEAM = 25.0  # what lies further down is lost in float32 anyway

BLOCK_CELLS = 1 << 16  # log-likelihoods computed at a time: they are scanned while still in the cache
MIN_BLOCK_FRAMES = 256  # fewer would not repay BLAS for packing the coefficients
MAX_DEVIATIONS = 1e6  # frames further out are clipped, so that their squares stay finite in float32
LANES = 8  # float32 numbers in a vector register, and one-byte flags in a word
LANE_NUMBERS = 0x0001020304050607  # times a word with one flag set, has the number of that flag in its top byte
MAGNITUDE_BITS = 0x7FFFFFFF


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
        self._coefficients = coefficients.astype(np.float32)

    @cached_property
    def shortlists(self) -> Shortlists | None:
        return None if self.exact else make_shortlists(*self._standardised, multiple=LANES)

    def scores(self, frames: Floats) -> Floats:
        """ln w N(x) for every frame and Gaussian."""
        blocks = self._blocks(self._stacked([frames]), np.arange(len(frames)), self._coefficients)
        return np.concatenate([scores for _, _, scores in blocks])

    def moments(self, recordings: Sequence[Floats], order: int) -> tuple[Floats, Floats]:
        """Posterior-weighted sums of [1, z, z^2] up to `order`, by recording and Gaussian; and ln p(x) by frame."""
        frames, width = self._stacked(recordings), 1 + order * self.dim
        owners = np.repeat(np.arange(len(recordings)), [len(recording) for recording in recordings])
        sums = np.zeros((len(recordings), self.num_gauss, _round_up(width)), np.float32)
        log_likelihoods = np.empty(len(frames), np.float32)
        beam = EXACT_BEAM if self.exact else BEAM
        for group, gaussians in self._groups(frames):
            size = _round_up(len(gaussians))
            flags = np.zeros(size, np.uint8)
            scratch = flags, flags.view(np.uint64), np.empty(size + 1, np.uint32), np.empty(size, np.float32)
            for rows, terms, scores in self._blocks(frames, group, self._coefficients[gaussians]):
                _add_moments(terms, scores, gaussians, beam, rows, owners, sums, log_likelihoods, *scratch)
        return sums[:, :, :width], log_likelihoods

    def _stacked(self, recordings: Sequence[Floats]) -> Floats:
        frames = np.empty((sum(map(len, recordings)), self.dim), np.float32)
        return np.concatenate([recording.reshape(-1, self.dim) for recording in recordings], out=frames)

    def _groups(self, frames: Floats) -> list[tuple[Ints, Ints]]:
        """Rows of `frames`, with the Gaussians to try on them."""
        everything = np.arange(len(frames))
        if self.shortlists is None:
            return [(everything, np.arange(self.num_gauss))]
        clusters = np.empty(len(frames), np.uint16)  # numpy sorts short integers in linear time
        for rows, _, scores in self._blocks(frames, everything, self.shortlists.coefficients):
            clusters[rows] = scores.argmax(axis=1)
        groups = np.split(np.argsort(clusters, kind="stable"), np.cumsum(np.bincount(clusters)))
        return [(rows, gaussians) for rows, gaussians in zip(groups, self.shortlists.gaussians) if len(rows)]

    def _blocks(self, frames: Floats, rows: Ints, coefficients: Floats) -> Iterator[tuple[Ints, Floats, Floats]]:
        """Some of the rows at a time, with their terms and their log-likelihoods."""
        num_terms = coefficients.shape[1]
        num_blocks = max(1, len(rows) // max(MIN_BLOCK_FRAMES, BLOCK_CELLS // max(coefficients.shape)))
        for number in range(num_blocks):
            block = rows[number * len(rows) // num_blocks : (number + 1) * len(rows) // num_blocks]
            terms = np.zeros((len(block), _round_up(num_terms)), np.float32)
            _expand(frames, block, self.centre, self.scale, terms)
            yield block, terms, terms[:, :num_terms] @ coefficients.T


def _round_up(size: int) -> int:
    return -(-size // LANES) * LANES


# In the kernels, computed indices are unsigned so that numba adds no test for negative ones.


@kernel(fastmath=True)
def _expand(frames: Floats, rows: Ints, centre: Floats, scale: Floats, terms: Floats) -> None:
    dim, one, limit = np.uint64(len(centre)), np.uint64(1), np.float32(MAX_DEVIATIONS)
    for t in range(len(rows)):
        row = np.uint64(rows[t])
        terms[t, 0] = 1
        for f in range(dim):
            z = (frames[row, f] - centre[f]) / scale[f]
            z = limit if z > limit else -limit if z < -limit else z
            terms[t, one + np.uint64(f)] = z
            terms[t, one + dim + np.uint64(f)] = z * z


@kernel(fastmath=True)
def _add_moments(
    terms: Floats,
    scores: Floats,
    gaussians: Ints,
    beam: float,
    rows: Ints,
    owners: Ints,
    sums: Floats,
    log_likelihoods: Floats,
    flags: Ints,
    flag_words: Ints,
    hits: Ints,
    shares: Floats,
) -> None:
    for t in range(len(rows)):
        # LLVM vectorises a maximum only of integers. Floats sort like their bits, once the negative ones are flipped.
        top = np.int32(-1 - MAGNITUDE_BITS)
        for c in range(scores.shape[1]):
            bits = np.float32(scores[t, c]).view(np.int32)
            top = max(top, np.int32(bits ^ ((bits >> 31) & MAGNITUDE_BITS)))
        best = np.int32(top ^ ((top >> 31) & MAGNITUDE_BITS)).view(np.float32)
        threshold = best - np.float32(beam)
        for c in range(scores.shape[1]):
            flags[c] = scores[t, c] >= threshold

        # Few flags are set, at unpredictable places, so they are collected without branches: `hits` is a queue of the
        # words that still hold a flag, and each entry in turn gives way to the column of its word's first flag.
        num_hits = taken = np.uint64(0)
        for position in range(len(flag_words)):
            hits[num_hits] = position
            num_hits += np.uint64(flag_words[position] != 0)
        while taken < num_hits:
            word = hits[num_hits] = hits[taken]
            rest = flag_words[word] & (flag_words[word] - np.uint64(1))
            lane = (flag_words[word] ^ rest) * np.uint64(LANE_NUMBERS) >> np.uint64(56)
            hits[taken], flag_words[word] = word * np.uint64(LANES) + lane, rest
            num_hits += np.uint64(rest != 0)
            taken += np.uint64(1)

        total = np.float32(0)
        for i in range(num_hits):
            shares[i] = math.exp(scores[t, hits[i]] - best)
            total += shares[i]
        log_likelihoods[rows[t]] = best + math.log(total)
        owner = np.uint64(owners[rows[t]])
        for i in range(num_hits):
            gaussian, posterior = np.uint64(gaussians[hits[i]]), shares[i] / total
            for f in range(sums.shape[2]):
                sums[owner, gaussian, f] += posterior * terms[t, f]
