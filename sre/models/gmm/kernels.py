"""The inner loops of posteriors and statistics.

Computed indices are unsigned, so that numba adds no test for negative ones.
"""

import math

import numpy as np

from sre.arrays import Floats, Ints
from sre.jit import LANES, kernel, simd

MAX_GAUSSIANS = 1 << 14  # an index is kept in the low bits of a float
MAX_DEVIATIONS = 1e6  # frames further out are clipped, so that their squares stay finite in float32
BUNCH = 32  # frames that take each step together, so that their waits for memory overlap
WORD = 64  # bits


def make_scratch(num_gauss: int) -> tuple[Ints, Floats, Ints, Floats]:
    """For `add_moments`: a bunch's Gaussians and their scores, and each frame's place among them and its best score."""
    size = BUNCH * num_gauss + WORD
    return np.empty(size, np.uint32), np.empty(size, "f4"), np.zeros(BUNCH + 1, np.uint32), np.empty(BUNCH, "f4")


@kernel(fastmath=True)
def expand(frames: Floats, centre: Floats, scale: Floats, terms: Floats) -> None:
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
def whiten(sums: Floats, gain: Floats, shift: Floats, whitened: Floats) -> None:
    for gaussian in range(len(gain)):
        count = sums[gaussian, 0]
        for f in range(gain.shape[1]):
            whitened[gaussian, f] = sums[gaussian, f] * gain[gaussian, f] - count * shift[gaussian, f]


@kernel(fastmath=True)
def add_moments(
    terms: Floats,
    estimates: Floats,
    gaussians: Ints,
    rows: Ints,
    coefficients: Floats,
    shared: Floats,
    beam: np.float32,
    owners: Ints,
    sums: Floats,
    log_likelihoods: Floats,
    hits: Ints,
    scores: Floats,
    edges: Ints,
    best: Floats,
) -> None:
    """Add the posterior-weighted terms of some `rows` to their owners' `sums`, and set their `log_likelihoods`.

    The width is a multiple of LANES, reached by padding with zeros.
    terms: frames x width
    estimates: len(rows) x len(gaussians), followed in memory by WORD spare places; overwritten
    gaussians: at most as many as the mixture has, and so at most MAX_GAUSSIANS
    coefficients: Gaussians x width
    shared: width
    owners, log_likelihoods: at least frames
    sums: recordings x Gaussians x a multiple of LANES that is at most the width
    hits, scores, edges, best: from `make_scratch`
    """
    width = terms.shape[1]
    for start in range(0, len(rows), BUNCH):
        bunch, estimated = rows[start : start + BUNCH], estimates[start : start + BUNCH]
        _find_leaders(estimated, hits)
        for k in range(len(bunch)):
            common = leading = simd.filled(0)
            for f in range(0, width, LANES):
                some = simd.load(terms, bunch[k] * width + f)
                common += some * simd.load(shared, f)
                leading += some * simd.load(coefficients, gaussians[hits[k]] * width + f)
            log_likelihoods[bunch[k]], best[k] = simd.total(common), simd.total(leading)
        _list_candidates(estimated, best, beam, gaussians, hits, edges)
        _evaluate(terms, bunch, coefficients, hits, edges, scores)
        _prune(len(bunch), beam, hits, scores, edges, best)
        for k in range(len(bunch)):
            row, total = bunch[k], np.float32(0)
            for i in range(edges[k], edges[k + 1]):
                total += scores[i]
            log_likelihoods[row] += best[k] + math.log(total)
            for i in range(edges[k], edges[k + 1]):
                to, posterior = (owners[row] * sums.shape[1] + hits[i]) * sums.shape[2], scores[i] / total
                for f in range(0, sums.shape[2], LANES):
                    simd.store(sums, to + f, simd.load(sums, to + f) + posterior * simd.load(terms, row * width + f))


@kernel
def _find_leaders(estimates: Floats, leaders: Ints) -> None:
    """The column of each row's best estimate, which becomes infinite so that it is always a candidate."""
    index_bits = MAX_GAUSSIANS - 1
    for k in range(len(estimates)):
        # LLVM vectorises a maximum only of integers, and positive floats sort like their bits. The low bits give way
        # to the index: a leader that is not quite the best only lets a few more Gaussians through.
        top = np.int32(0)
        for column in range(estimates.shape[1]):
            top = max(top, np.int32(np.float32(estimates[k, column]).view(np.int32) & ~index_bits | column))
        leaders[k] = top & index_bits
        estimates[k, leaders[k]] = np.inf


@kernel
def _list_candidates(
    estimates: Floats, best: Floats, beam: np.float32, gaussians: Ints, hits: Ints, edges: Ints
) -> None:
    """hits[edges[k] : edges[k + 1]] become the Gaussians whose estimates come within the beam of `best[k]`.

    estimates: frames x len(gaussians), followed in memory by WORD spare places, since rows are read in whole words
    best, edges: at least frames, and frames + 1
    hits: at least estimates.size + 4, since four are written at a time
    """
    width, count = estimates.shape[1], 0
    for k in range(len(estimates)):
        bound = best[k] - beam
        for first in range(0, width, WORD):
            bits = np.uint64(0)
            for lane in range(0, WORD, LANES):
                bits |= simd.at_least(simd.load(estimates, k * width + first + lane), bound) << np.uint64(lane)
            bits &= ~np.uint64(0) >> np.uint64(max(0, first + WORD - width))
            # Few bits are set, at unpredictable places. Writing spare columns costs less than a mispredicted branch.
            place, count = count, count + simd.count_bits(bits)
            while True:
                for _ in range(4):
                    hits[np.uint64(place)] = first + simd.lowest_bit(bits)
                    place, bits = place + 1, bits & (bits - np.uint64(1))
                if not bits:
                    break
        edges[k + 1] = count
    for i in range(count + 3):  # `_evaluate` reads up to three too many.
        hits[i] = gaussians[hits[i]] if i < count else 0


@kernel
def _evaluate(terms: Floats, rows: Ints, coefficients: Floats, hits: Ints, edges: Ints, scores: Floats) -> None:
    """The candidates' log-likelihoods. Four at a time share the loads of the terms.

    terms, coefficients: frames x width and Gaussians x width, with the width a multiple of LANES
    edges: at least len(rows) + 1
    hits, scores: three more than the last edge; the spare hits must be Gaussians too
    """
    width = terms.shape[1]
    for k in range(len(rows)):
        for i in range(edges[k], edges[k + 1], 4):
            first, second, third, fourth = hits[i], hits[i + 1], hits[i + 2], hits[i + 3]
            a = b = c = d = simd.filled(0)
            for f in range(0, width, LANES):
                some = simd.load(terms, rows[k] * width + f)
                a += simd.load(coefficients, first * width + f) * some
                b += simd.load(coefficients, second * width + f) * some
                c += simd.load(coefficients, third * width + f) * some
                d += simd.load(coefficients, fourth * width + f) * some
            scores[i], scores[i + 1] = simd.total(a), simd.total(b)
            scores[i + 2], scores[i + 3] = simd.total(c), simd.total(d)


@kernel
def _prune(num_frames: int, beam: np.float32, hits: Ints, scores: Floats, edges: Ints, best: Floats) -> None:
    """Keep the candidates within the beam of their frame's best, with their likelihoods relative to it."""
    kept = start = np.uint64(0)
    for k in range(num_frames):
        end, highest = np.uint64(edges[k + 1]), scores[start]
        for i in range(start, end):
            highest = scores[i] if scores[i] > highest else highest
        for i in range(start, end):
            score = scores[i] - highest
            hits[kept], scores[kept] = hits[i], score
            kept += np.uint64(score >= -beam)
        start, edges[k + 1], best[k] = end, kept, highest
    for i in range(kept):
        scores[i] = math.exp(scores[i])
