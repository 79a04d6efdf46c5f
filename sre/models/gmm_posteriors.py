"""The one posterior computation behind UBM training, statistics and top-N scoring.

A frame x becomes the terms [1, z, z^2], where z is x standardised, so its log-likelihoods are one row of a matrix
product. A low-rank form of it, over a shortlist, picks the few Gaussians that are evaluated in full.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from sre.arrays import Floats, Ints
from sre.jit import kernel
from sre.models.gmm_selection import Selection, coefficients_of, make_selection

BEAM = 4.5  # a Gaussian whose log-likelihood is further below a frame's best gets no posterior
EXACT_BEAM = 25.0  # what lies further down is lost in float32 anyway
MIN_GAUSSIANS_TO_SELECT = 128  # in a smaller mixture, selecting costs what it saves
MAX_GAUSSIANS = 1 << 14  # the kernel keeps an index in the low bits of a float

BLOCK_CELLS = 1 << 16  # log-likelihoods computed at a time: they are scanned while still in the cache
MIN_BLOCK_FRAMES = 128  # fewer would not repay BLAS for packing the coefficients
MAX_DEVIATIONS = 1e6  # frames further out are clipped, so that their squares stay finite in float32
LANES = 8  # float32 numbers in a vector register, and one-byte flags in a word
LANE_NUMBERS = 0x0001020304050607  # times a word with one flag set, has the number of that flag in its top byte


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
        blocks = self._blocks(self._stacked([frames]), np.arange(len(frames)), self._coefficients)
        return np.concatenate([scores for _, _, scores in blocks])

    def moments(self, recordings: Sequence[Floats], order: int) -> tuple[Floats, Floats]:
        """Posterior-weighted sums of [1, z, z^2] up to `order`, by recording and Gaussian; and ln p(x) by frame."""
        frames, width = self._stacked(recordings), 1 + order * self.dim
        owners = np.repeat(np.arange(len(recordings)), [len(recording) for recording in recordings])
        sums = np.zeros((len(recordings), self.num_gauss, round_up(width)), np.float32)
        log_likelihoods = np.empty(len(frames), np.float32)
        beam = EXACT_BEAM if self.exact else BEAM
        model = self._coefficients, _padded(self._shared), beam
        for group, gaussians in self._groups(frames):
            size = round_up(len(gaussians))
            flags = np.zeros(size, np.uint8)
            scratch: tuple[Any, ...]
            scratch = flags, flags.view(np.uint64), np.empty(size + 3, np.uint32), np.empty(size, np.float32)
            if self.selection:
                blocks = self._blocks(frames, group, self.selection.estimators[gaussians], self.selection.projection)
            else:
                blocks = self._blocks(frames, group, self._coefficients)
            for rows, terms, estimates in blocks:
                _add_moments(terms, estimates, gaussians, rows, *model, owners, sums, log_likelihoods, *scratch)
        return sums[:, :, :width], log_likelihoods

    def _stacked(self, recordings: Sequence[Floats]) -> Floats:
        frames = np.empty((sum(map(len, recordings)), self.dim), np.float32)
        return np.concatenate([recording.reshape(-1, self.dim) for recording in recordings], out=frames)

    def _groups(self, frames: Floats) -> list[tuple[Ints, Ints]]:
        """Rows of `frames`, with the Gaussians to try on them."""
        everything = np.arange(len(frames))
        if not (self.selection and self.selection.shortlists):
            return [(everything, np.arange(self.num_gauss))]
        clusters = np.empty(len(frames), np.uint16)  # numpy sorts short integers in linear time
        for rows, _, scores in self._blocks(frames, everything, self.selection.clusters, self.selection.projection):
            clusters[rows] = scores.argmax(axis=1)
        groups = np.split(np.argsort(clusters, kind="stable"), np.cumsum(np.bincount(clusters)))
        return [(rows, gaussians) for rows, gaussians in zip(groups, self.selection.shortlists) if len(rows)]

    def _blocks(
        self, frames: Floats, rows: Ints, coefficients: Floats, projection: Floats | None = None
    ) -> Iterator[tuple[Ints, Floats, Floats]]:
        """Some of the rows at a time, with their terms and the products `terms @ projection @ coefficients.T`."""
        width = self._coefficients.shape[1]
        num_blocks = max(1, len(rows) // max(MIN_BLOCK_FRAMES, BLOCK_CELLS // max(len(coefficients), width)))
        for number in range(num_blocks):
            block = rows[number * len(rows) // num_blocks : (number + 1) * len(rows) // num_blocks]
            terms = np.zeros((len(block), width), np.float32)
            _expand(frames, block, self.centre, self.scale, terms)
            projected = terms if projection is None else terms[:, : len(projection)] @ projection
            yield block, terms, projected @ coefficients.T


def _padded(values: Floats) -> Floats:
    """A float32 copy whose rows fill whole vector registers."""
    padded = np.zeros((*values.shape[:-1], round_up(values.shape[-1])), np.float32)
    padded[..., : values.shape[-1]] = values
    return padded


def round_up(size: int) -> int:
    """To whole vector registers."""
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
    estimates: Floats,
    gaussians: Ints,
    rows: Ints,
    coefficients: Floats,
    shared: Floats,
    beam: float,
    owners: Ints,
    sums: Floats,
    log_likelihoods: Floats,
    flags: Ints,
    flag_words: Ints,
    hits: Ints,
    scores: Floats,
) -> None:
    num_terms, index_bits = terms.shape[1], MAX_GAUSSIANS - 1
    for t in range(len(rows)):
        # LLVM vectorises a maximum only of integers, and positive floats sort like their bits. The low bits give way
        # to the index: a leader that is not quite the best only lets a few more Gaussians through.
        top = np.int32(0)
        for column in range(estimates.shape[1]):
            top = max(top, np.int32(np.float32(estimates[t, column]).view(np.int32) & ~index_bits | column))
        leader = np.uint64(top & index_bits)
        gaussian, best, common = np.uint64(gaussians[leader]), np.float32(0), np.float32(0)
        for f in range(num_terms):
            best += coefficients[gaussian, f] * terms[t, f]
            common += shared[f] * terms[t, f]
        threshold = best - np.float32(beam)
        for column in range(estimates.shape[1]):
            flags[column] = estimates[t, column] >= threshold
        flags[leader] = 1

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

        # Four at a time share the loads of the terms, and overlap their waits for memory.
        for i in range(num_hits + np.uint64(3)):
            hits[i] = gaussians[hits[i] if i < num_hits else leader]
        for i in range(0, num_hits, 4):
            first, second, third, fourth = hits[i], hits[i + 1], hits[i + 2], hits[i + 3]
            a = b = c = d = np.float32(0)
            for f in range(num_terms):
                a += coefficients[first, f] * terms[t, f]
                b += coefficients[second, f] * terms[t, f]
                c += coefficients[third, f] * terms[t, f]
                d += coefficients[fourth, f] * terms[t, f]
            scores[i], scores[i + 1], scores[i + 2], scores[i + 3] = a, b, c, d
        best = scores[0]
        for i in range(num_hits):
            best = max(best, scores[i])
        num_kept = np.uint64(0)
        for i in range(num_hits):
            score = scores[i] - best
            hits[num_kept], scores[num_kept] = hits[i], score
            num_kept += np.uint64(score >= -beam)

        total = np.float32(0)
        for i in range(num_kept):
            scores[i] = math.exp(scores[i])
            total += scores[i]
        log_likelihoods[rows[t]] = common + best + math.log(total)
        owner = np.uint64(owners[rows[t]])
        for i in range(num_kept):
            gaussian, posterior = np.uint64(hits[i]), scores[i] / total
            for f in range(sums.shape[2]):
                sums[owner, gaussian, f] += posterior * terms[t, f]
