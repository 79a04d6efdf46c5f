"""The one posterior computation behind UBM training, statistics and top-N scoring.

A frame x becomes the terms [1, z, z^2], where z is x standardised, so its log-likelihoods are one row of a matrix
product. A low-rank form of it, over a shortlist, picks the few Gaussians that are evaluated in full.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from sre.arrays import Floats, Ints
from sre.jit import kernel
from sre.models.gmm_selection import Selection, coefficients_of, make_selection

BEAM = 4.5  # a Gaussian whose log-likelihood is further below a frame's best gets no posterior
EXACT_BEAM = 25.0  # what lies further down is lost in float32 anyway
MIN_GAUSSIANS_TO_SELECT = 128  # in a smaller mixture, selecting costs what it saves
MAX_GAUSSIANS = 1 << 14  # the kernel keeps an index in the low bits of a float

FRAMES_AT_A_TIME = 1 << 15
BLOCK_CELLS = 1 << 17  # log-likelihoods computed at a time: they are scanned while still in the cache
MIN_BLOCK_FRAMES = 256  # fewer would not repay BLAS for packing the coefficients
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
        return self._terms([frames]) @ self._coefficients.T

    def moments(self, recordings: Sequence[Floats], order: int) -> tuple[Floats, Floats]:
        """Posterior-weighted sums of [1, z, z^2] up to `order`, by recording and Gaussian; and ln p(x) by frame.

        The rows of sums are padded to whole vector registers.
        """
        lengths, width = [len(recording) for recording in recordings], 1 + order * self.dim
        owners, firsts = np.repeat(np.arange(len(recordings)), lengths), np.cumsum([0, *lengths])
        sums = np.zeros((len(recordings), self.num_gauss, round_up(width)), np.float32)
        log_likelihoods = np.empty(len(owners), np.float32)
        model = self._coefficients, _padded(self._shared), EXACT_BEAM if self.exact else BEAM
        hits, scores = np.empty(self.num_gauss + LANES + 3, np.uint32), np.empty(self.num_gauss + LANES, np.float32)
        for start in range(0, len(owners), FRAMES_AT_A_TIME):
            end = start + FRAMES_AT_A_TIME
            terms = self._terms([one[max(0, start - at) : max(0, end - at)] for one, at in zip(recordings, firsts)])
            outputs = owners[start:], sums, log_likelihoods[start:]
            for rows, gaussians, estimates in self._estimates(terms):
                flags = np.zeros(round_up(len(gaussians)), np.uint8)
                _add_moments(terms, estimates, gaussians, rows, *model, *outputs, flags, flags.view("u8"), hits, scores)
        return sums, log_likelihoods

    def _terms(self, recordings: Sequence[Floats]) -> Floats:
        terms = np.empty((sum(map(len, recordings)), self._coefficients.shape[1]), np.float32)
        done = 0
        for frames in filter(len, recordings):
            _expand(np.require(frames, np.float32, ["C", "W"]), self.centre, self.scale, terms[done:])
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
        for rows, gaussians, estimators in groups:
            for block in _blocks(len(rows), len(gaussians)):
                yield rows[block], gaussians, projected.take(rows[block], axis=0) @ estimators.T


def _blocks(num_frames: int, num_columns: int) -> list[slice]:
    count = num_frames // max(MIN_BLOCK_FRAMES, BLOCK_CELLS // num_columns) or min(1, num_frames)
    return [slice(number * num_frames // count, (number + 1) * num_frames // count) for number in range(count)]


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
def _expand(frames: Floats, centre: Floats, scale: Floats, terms: Floats) -> None:
    dim, limit = len(centre), np.float32(MAX_DEVIATIONS)
    for t in range(len(frames)):
        linear, square, padding = terms[t, 1:], terms[t, 1 + dim :], terms[t, 1 + 2 * dim :]
        terms[t, 0] = 1
        for f in range(dim):
            z = (frames[t, f] - centre[f]) / scale[f]
            linear[f] = limit if z > limit else -limit if z < -limit else z
        for f in range(dim):
            square[f] = linear[f] * linear[f]
        for f in range(len(padding)):
            padding[f] = 0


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
    for t in range(len(rows)):  # On its own, this loop also fetches the scattered rows without waiting for each.
        row, common = np.uint64(rows[t]), np.float32(0)
        for f in range(num_terms):
            common += shared[f] * terms[row, f]
        log_likelihoods[row] = common
    for t in range(len(rows)):
        row = np.uint64(rows[t])
        # LLVM vectorises a maximum only of integers, and positive floats sort like their bits. The low bits give way
        # to the index: a leader that is not quite the best only lets a few more Gaussians through.
        top = np.int32(0)
        for column in range(estimates.shape[1]):
            top = max(top, np.int32(np.float32(estimates[t, column]).view(np.int32) & ~index_bits | column))
        leader = np.uint64(top & index_bits)
        gaussian, best = np.uint64(gaussians[leader]), np.float32(0)
        for f in range(num_terms):
            best += coefficients[gaussian, f] * terms[row, f]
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
                a += coefficients[first, f] * terms[row, f]
                b += coefficients[second, f] * terms[row, f]
                c += coefficients[third, f] * terms[row, f]
                d += coefficients[fourth, f] * terms[row, f]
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
        log_likelihoods[row] += best + math.log(total)
        owner = np.uint64(owners[row])
        for i in range(num_kept):
            gaussian, posterior = np.uint64(hits[i]), scores[i] / total
            for f in range(sums.shape[2]):
                sums[owner, gaussian, f] += posterior * terms[row, f]
