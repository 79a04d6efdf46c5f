"""Gaussian selection: cheap, optimistic estimates of log-likelihoods, and shortlists of the Gaussians to estimate.

All of it follows from the mixture alone, so it needs no data and is not stored, and pooled and imported UBMs have it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sre.arrays import Floats, Ints

MAX_ERROR = 2.2  # estimates get the lowest rank at which their root-mean-square error is this small
MARGIN = 2.0  # standard deviations of its own error that are added to each Gaussian's estimate

# Shortlists average at least LIST_FACTOR sqrt(Gaussians x dimensions): in many dimensions real frames stray furthest
# from what a diagonal mixture predicts.
LIST_FACTOR = 1.9
MIN_LIST_DIM = 50  # fewer dimensions count as this many
MAX_LISTED_SHARE = 0.5  # with longer lists, choosing one costs what it saves
MAX_MISSED_SHARE = 0.025  # of the draws may have their own Gaussian left off their shortlist
GAUSSIANS_PER_CLUSTER = 24
MAX_CLUSTERS = 64
MERGE_ITERATIONS = 5
DRAWS_PER_GAUSSIAN = 32
TEMPERATURE = 2.0  # softens a draw's choice of cluster, since the draws are few and real frames stray further


@dataclass(frozen=True, eq=False)
class Selection:
    """For a frame's terms t = [1, z, z^2], `t @ projection @ estimators.T` estimates its log-likelihoods.

    The best of `t @ projection @ clusters.T` picks its shortlist.
    """

    projection: Floats
    estimators: Floats
    clusters: Floats
    shortlists: list[Ints]

    @cached_property
    def listed_estimators(self) -> list[Floats]:
        return [self.estimators[gaussians] for gaussians in self.shortlists]


def coefficients_of(weights: Floats, means: Floats, variances: Floats) -> Floats:
    """A row for each Gaussian, whose product with [1, x, x^2] is ln w N(x)."""
    constants = np.log(weights) - 0.5 * (np.log(2 * np.pi * variances) + means**2 / variances).sum(axis=1)
    return np.column_stack([constants, means / variances, -0.5 / variances])


def make_selection(weights: Floats, means: Floats, variances: Floats, multiple: int) -> Selection:
    """Estimates are of log-likelihoods less their weighted mean. Shortlists come in multiples of `multiple`."""
    coefficients = coefficients_of(weights, means, variances)
    shared = weights @ coefficients
    coefficients -= shared
    expected_terms = np.column_stack([np.ones(len(weights)), means, means**2 + variances])
    projection, reduction = _principal_components(coefficients, weights, expected_terms, means, variances)
    estimators = coefficients @ reduction
    estimators[:, 0] += MARGIN * _deviations(coefficients - estimators @ projection.T, means, variances)
    projection, estimators = projection.astype(np.float32), estimators.astype(np.float32)
    listed_share = LIST_FACTOR * np.sqrt(max(means.shape[1], MIN_LIST_DIM) / len(weights))
    if listed_share > MAX_LISTED_SHARE:
        return Selection(projection, estimators, estimators[:0], [])

    clusters = ((_merge(weights, expected_terms, weights @ variances) - shared) @ reduction).astype(np.float32)
    shares = weights * _landings(means, variances, projection, clusters)
    # Listing a Gaussian costs time for every frame of the cluster, so the pairs to list are the likeliest given it.
    likely = shares / shares.sum(axis=1, keepdims=True)
    order = np.argsort(likely, axis=None)
    missed = np.cumsum(shares.flat[order])
    most_dropped = int(likely.size * (1 - listed_share))
    cut = likely.flat[order[np.searchsorted(missed[:most_dropped], MAX_MISSED_SHARE)]]
    lengths = multiple * (1 + (likely >= cut).sum(axis=1) // multiple)
    shortlists: list[Ints] = [np.sort(np.argsort(-row)[:length]) for row, length in zip(likely, lengths)]
    return Selection(projection, estimators, clusters, shortlists)


def _principal_components(
    coefficients: Floats, weights: Floats, expected_terms: Floats, means: Floats, variances: Floats
) -> tuple[Floats, Floats]:
    """Thin P and R with t P (c R)' close to t c', for terms t of frames drawn from the mixture and its rows c.

    Their first columns carry the constant term, and the mean of what is neglected.
    """
    mean = weights @ expected_terms
    spread = (expected_terms - mean)[:, 1:]
    linear, mixed, square = (
        np.diag(weights @ (variances * factor)) for factor in (1, 2 * means, 4 * means**2 + 2 * variances)
    )
    covariance = spread.T @ (weights[:, None] * spread) + np.block([[linear, mixed], [mixed, square]])
    root = np.linalg.cholesky(covariance + 1e-9 * np.diag(np.diag(covariance)))  # Rounding must not make it singular.
    whitened = np.sqrt(weights)[:, None] * coefficients[:, 1:] @ root
    energies, axes = np.linalg.eigh(whitened.T @ whitened)
    axes = axes[:, np.cumsum(energies) > MAX_ERROR**2]
    projection, reduction = (np.pad(part, ((1, 0), (1, 0))) for part in (np.linalg.solve(root.T, axes), root @ axes))
    reduction[:, 0] = mean - reduction @ (mean @ projection)
    projection[0, 0] = 1
    return projection, reduction


def _deviations(coefficients: Floats, means: Floats, variances: Floats) -> Floats:
    """The standard deviation of `coefficients[c] @ t` over the frames of Gaussian c."""
    linear, square = np.split(coefficients[:, 1:], 2, axis=1)
    return np.sqrt((variances * (linear + 2 * means * square) ** 2 + 2 * (variances * square) ** 2).sum(axis=1))


def _merge(weights: Floats, expected_terms: Floats, typical_variances: Floats) -> Floats:
    """Coefficients of a small mixture, fitted by EM to the Gaussians of the large one."""
    num_clusters = min(MAX_CLUSTERS, len(weights) // GAUSSIANS_PER_CLUSTER)
    seeds = expected_terms[np.linspace(0, len(weights) - 1, num_clusters).astype(int), 1 : 1 + len(typical_variances)]
    clusters = coefficients_of(np.ones(num_clusters), seeds, np.tile(typical_variances, (num_clusters, 1)))
    for _ in range(MERGE_ITERATIONS):
        sums = (weights * _posteriors(clusters @ expected_terms.T)) @ expected_terms
        first, second = np.split(sums[:, 1:] / sums[:, :1], 2, axis=1)
        clusters = coefficients_of(sums[:, 0], first, np.maximum(second - first**2, 1e-3 * typical_variances))
    return clusters


def _landings(means: Floats, variances: Floats, projection: Floats, clusters: Floats) -> Floats:
    """[k, c]: how often a frame drawn from Gaussian c falls to cluster k."""
    centres, sigmas = means.astype(np.float32), np.sqrt(variances).astype(np.float32)
    constant, linear, square = np.split(projection / np.float32(TEMPERATURE), [1, 1 + means.shape[1]])
    # Unlike the newer generators, this one is promised to give the same numbers in every numpy release.
    noise = np.random.RandomState(0).standard_normal((DRAWS_PER_GAUSSIAN // 2, means.shape[1])).astype(np.float32)
    total = np.zeros((len(clusters), len(means)), np.float32)
    for deviations in [*noise, *-noise]:
        frames = centres + sigmas * deviations
        total += _posteriors(clusters @ (constant + frames @ linear + frames * frames @ square).T)
    return total / DRAWS_PER_GAUSSIAN


def _posteriors(scores: Floats) -> Floats:
    """Of each column, in place. None is zero, so no cluster is ever empty."""
    scores -= scores.max(axis=0)
    np.exp(np.maximum(scores, -50, out=scores), out=scores)
    scores /= scores.sum(axis=0)
    return scores
