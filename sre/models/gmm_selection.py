"""Gaussian selection: a few clusters, each with a shortlist of the Gaussians that matter for its frames.

Both follow from the mixture alone, so they need no data and are not stored, and pooled and imported UBMs have them too.
"""

from dataclasses import dataclass

import numpy as np

from sre.arrays import Floats, Ints

MIN_GAUSSIANS = 256  # in a smaller mixture, selecting costs what it saves
GAUSSIANS_PER_CLUSTER = 16
MAX_CLUSTERS = 128
MERGE_ITERATIONS = 6
DRAWS_PER_GAUSSIAN = 48
TEMPERATURE = 1.5  # softens the choice of cluster, to allow for the draws being few
MISSED_SHARE = 0.012  # of the drawn frames may have their own Gaussian left off their cluster's shortlist


@dataclass(frozen=True, eq=False)
class Shortlists:
    coefficients: Floats  # of each cluster's log-likelihood
    gaussians: list[Ints]


def coefficients_of(weights: Floats, means: Floats, variances: Floats) -> Floats:
    """A row for each Gaussian, whose product with [1, x, x^2] is ln w N(x)."""
    constants = np.log(weights) - 0.5 * (np.log(2 * np.pi * variances) + means**2 / variances).sum(axis=1)
    return np.column_stack([constants, means / variances, -0.5 / variances])


def make_shortlists(weights: Floats, means: Floats, variances: Floats, multiple: int) -> Shortlists | None:
    """Shortlists whose lengths are multiples of `multiple`; None if the mixture is too small to need them."""
    if len(weights) < MIN_GAUSSIANS:
        return None
    clusters = _merge(weights, means, variances, min(MAX_CLUSTERS, len(weights) // GAUSSIANS_PER_CLUSTER))
    shares = weights * _landings(means, variances, clusters)
    # Listing a Gaussian costs time for every frame of the cluster, so the pairs to drop are the least likely given it.
    likely = shares / shares.sum(axis=1, keepdims=True)
    order = np.argsort(likely, axis=None)
    cut = likely.flat[order[np.searchsorted(np.cumsum(shares.flat[order]), MISSED_SHARE)]]
    lengths = multiple * (1 + (likely >= cut).sum(axis=1) // multiple)
    return Shortlists(clusters, [np.sort(np.argsort(-row)[:length]) for row, length in zip(likely, lengths)])


def _merge(weights: Floats, means: Floats, variances: Floats, num_clusters: int) -> Floats:
    """Coefficients of a small mixture, fitted by EM to the moments of the large one's Gaussians."""
    moments = np.column_stack([np.ones(len(weights)), means, means**2 + variances])
    seeds = np.linspace(0, len(weights) - 1, num_clusters).astype(int)
    typical = weights @ variances
    clusters = coefficients_of(np.ones(num_clusters), means[seeds], np.tile(typical, (num_clusters, 1)))
    for _ in range(MERGE_ITERATIONS):
        sums = (weights * _posteriors(clusters @ moments.T)) @ moments
        first, second = np.split(sums[:, 1:] / sums[:, :1], 2, axis=1)
        clusters = coefficients_of(sums[:, 0], first, np.maximum(second - first**2, 1e-3 * typical))
    return clusters.astype(np.float32)


def _landings(means: Floats, variances: Floats, clusters: Floats) -> Floats:
    """[k, c]: how often a frame drawn from Gaussian c falls to cluster k."""
    centres, sigmas = means.astype(np.float32), np.sqrt(variances).astype(np.float32)
    constants, linear, square = np.split(clusters / np.float32(TEMPERATURE), [1, 1 + means.shape[1]], axis=1)
    # Unlike the newer generators, this one is promised to give the same numbers in every numpy release.
    noise = np.random.RandomState(0).standard_normal((DRAWS_PER_GAUSSIAN // 2, means.shape[1])).astype(np.float32)
    total = np.zeros((len(clusters), len(means)), np.float32)
    for deviations in [*noise, *-noise]:
        frames = centres + sigmas * deviations
        total += _posteriors(constants + linear @ frames.T + square @ (frames * frames).T)
    return total / DRAWS_PER_GAUSSIAN


def _posteriors(scores: Floats) -> Floats:
    """Of each column, in place. None is zero, so no cluster is ever empty."""
    scores -= scores.max(axis=0)
    np.exp(np.maximum(scores, -50, out=scores), out=scores)
    scores /= scores.sum(axis=0)
    return scores
