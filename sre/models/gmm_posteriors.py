"""The one posterior computation behind UBM training, statistics and top-N scoring.

A frame x becomes the terms [1, z, z^2], where z is x standardised, so its log-likelihoods are one row of a matrix
product. A low-rank form of that product screens the Gaussians, and only the few that pass are evaluated in full.
"""

import math

import numpy as np

from sre.arrays import Floats, Ints
from sre.jit import kernel
from sre.models.gmm_screen import fit_screen

BEAM = 6.0  # a Gaussian whose log-likelihood is further below a frame's best gets no posterior
SCREEN_ERROR = 1.8  # the screen gets the lowest rank at which its typical error in a log-likelihood is this small
EXACT_BEAM = 25.0  # what lies further down is lost in float32 anyway
INDEX_BITS = 14
MAX_GAUSSIANS = 1 << INDEX_BITS

LANES = 8  # float32 numbers in a vector register, and one-byte flags in a word
LANE_NUMBERS = 0x0001020304050607  # times a word with one flag set, has the number of that flag in its top byte
BLOCK_CELLS = 1 << 16  # log-likelihoods computed at a time: they are scanned while still in the cache
MIN_BLOCK_FRAMES = 64  # fewer would not repay BLAS for packing the coefficients
MAX_DEVIATIONS = 1e6  # frames further out are clipped, so that their squares stay finite in float32
IMPOSSIBLE = -1e30


class Aligner:
    """Aligns frames with the Gaussians of a diagonal mixture. Threads may share one."""

    def __init__(self, weights: Floats, means: Floats, variances: Floats, exact: bool) -> None:
        self.num_gauss, self.dim = means.shape
        self.beam = EXACT_BEAM if exact else BEAM
        # Standardising keeps float32 accurate for features far from zero.
        self.centre = (weights @ means).astype(np.float32)
        self.scale = np.sqrt(weights @ (variances + (means - self.centre) ** 2)).astype(np.float32)
        log_normalisers = np.log(weights) - 0.5 * np.log(2 * np.pi * variances).sum(axis=1)
        means, variances = (means - self.centre) / self.scale, variances / self.scale.astype(np.float64) ** 2
        constants = log_normalisers - 0.5 * (means**2 / variances).sum(axis=1)
        coefficients = np.column_stack([constants, means / variances, -0.5 / variances])

        # What all Gaussians share does not affect posteriors. Without it a frame's scores average 1, so its best is
        # positive, which the kernel relies on.
        shared = weights @ coefficients
        shared[0] -= 1
        coefficients -= shared
        projection, screen = fit_screen(coefficients, weights, means, variances, 0.0 if exact else SCREEN_ERROR)
        self._shared, self._coefficients, self._screen = _padded(shared), _padded(coefficients), _padded(screen)
        self._screen[0, self.num_gauss :] = IMPOSSIBLE
        self._projection = _padded(projection.T).T

    def scores(self, frames: Floats) -> Floats:
        """ln w N(x) for every frame and Gaussian, up to a constant for each frame."""
        return self._terms(frames) @ self._coefficients.T

    def moments(self, frames: Floats, order: int) -> tuple[Floats, Floats]:
        """Each Gaussian's posterior-weighted sums of [1, z, z^2] up to `order`, and each frame's log-likelihood."""
        width, columns = 1 + order * self.dim, self._screen.shape[1]
        sums = np.zeros((self.num_gauss, _round_up(width)), np.float32)
        log_likelihoods = np.empty(len(frames), np.float32)
        step = max(MIN_BLOCK_FRAMES, BLOCK_CELLS // max(columns, len(self._shared)))
        screened = np.empty((step, columns), np.float32)
        flags = np.empty(columns, np.uint8)
        scratch = flags, flags.view(np.uint64), np.empty(columns + 1, np.uint32), np.empty(columns, np.float32)
        for start in range(0, len(frames), step):
            terms, block = self._terms(frames[start : start + step]), log_likelihoods[start : start + step]
            np.matmul(terms @ self._projection, self._screen, out=screened[: len(terms)])
            _add_moments(terms, screened, self._coefficients, self._shared, self.beam, sums, block, *scratch)
        return sums[:, :width], log_likelihoods

    def _terms(self, frames: Floats) -> Floats:
        terms = np.zeros((len(frames), len(self._shared)), np.float32)
        _expand(np.require(frames, np.float32, "CW"), self.centre, self.scale, terms)
        return terms


def _round_up(size: int) -> int:
    return -(-size // LANES) * LANES


def _padded(values: Floats) -> Floats:
    """A float32 copy whose rows fill whole vector registers."""
    padded = np.zeros((*values.shape[:-1], _round_up(values.shape[-1])), np.float32)
    padded[..., : values.shape[-1]] = values
    return padded


# In the kernels, computed indices are unsigned so that numba adds no test for negative ones.


@kernel(fastmath=True)
def _expand(frames: Floats, centre: Floats, scale: Floats, terms: Floats) -> None:
    dim, one, limit = np.uint64(len(centre)), np.uint64(1), np.float32(MAX_DEVIATIONS)
    for t in range(len(frames)):
        terms[t, 0] = 1
        for f in range(dim):
            z = (frames[t, f] - centre[f]) / scale[f]
            z = limit if z > limit else -limit if z < -limit else z
            terms[t, one + np.uint64(f)] = z
            terms[t, one + dim + np.uint64(f)] = z * z


@kernel(fastmath=True)
def _add_moments(
    terms: Floats,
    screened: Floats,
    coefficients: Floats,
    shared: Floats,
    beam: float,
    sums: Floats,
    log_likelihoods: Floats,
    flags: Ints,
    flag_words: Ints,
    hits: Ints,
    scores: Floats,
) -> None:
    num_terms, index_mask = terms.shape[1], MAX_GAUSSIANS - 1
    for t in range(len(terms)):
        # LLVM vectorises a maximum only of integers. Positive floats sort like their bits; the low ones give way to
        # the index, since any good Gaussian will do as the leader.
        top = np.int32(0)
        for c in range(screened.shape[1]):
            top = max(top, np.int32(np.float32(screened[t, c]).view(np.int32) & ~index_mask | c))
        leader = np.uint64(top & index_mask)
        best = common = np.float32(0)
        for f in range(num_terms):
            best += coefficients[leader, f] * terms[t, f]
            common += shared[f] * terms[t, f]
        threshold = best - np.float32(beam)
        for c in range(len(flags)):
            flags[c] = screened[t, c] >= threshold
        flags[leader] = 1

        # Few flags are set, at unpredictable places, so they are collected without branches: `hits` is a queue of the
        # words that still hold a flag, and each entry in turn gives way to the Gaussian of its word's first flag.
        num_hits = taken = np.uint64(0)
        for word in range(len(flag_words)):
            hits[num_hits] = word
            num_hits += np.uint64(flag_words[word] != 0)
        while taken < num_hits:
            word = hits[num_hits] = hits[taken]
            rest = flag_words[word] & (flag_words[word] - np.uint64(1))
            hits[taken] = word * LANES + ((flag_words[word] ^ rest) * np.uint64(LANE_NUMBERS) >> np.uint64(56))
            flag_words[word] = rest
            num_hits += np.uint64(rest != 0)
            taken += np.uint64(1)

        best = np.float32(IMPOSSIBLE)
        for i in range(num_hits):
            gaussian, score = hits[i], np.float32(0)
            for f in range(num_terms):
                score += coefficients[gaussian, f] * terms[t, f]
            scores[i] = score
            best = max(best, score)
        num_kept, threshold = np.uint64(0), best - np.float32(beam)
        for i in range(num_hits):
            score = scores[i]
            hits[num_kept], scores[num_kept] = hits[i], score
            num_kept += np.uint64(score >= threshold)

        total = np.float32(0)
        for i in range(num_kept):
            scores[i] = math.exp(scores[i] - best)
            total += scores[i]
        log_likelihoods[t] = common + best + math.log(total)
        for i in range(num_kept):
            gaussian, posterior = hits[i], scores[i] / total
            for f in range(sums.shape[1]):
                sums[gaussian, f] += posterior * terms[t, f]
