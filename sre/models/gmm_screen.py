"""Gaussian selection: a cheap, optimistic estimate of all of a frame's log-likelihoods, derived from the mixture."""

import numpy as np

from sre.arrays import Floats

MARGIN = 2.0  # standard deviations of its own error that are added to each Gaussian's estimate


def fit_screen(
    coefficients: Floats, weights: Floats, means: Floats, variances: Floats, max_error: float
) -> tuple[Floats, Floats]:
    """Thin matrices P and S such that `terms @ P @ S` is rarely below `terms @ coefficients.T`, for terms [1, z, z^2].

    They are the leading principal components of the log-likelihoods of frames drawn from the mixture itself, as many
    as bring the root-mean-square error down to `max_error`. The first column of P passes the constant term on.
    """
    slopes = coefficients[:, 1:]
    mean_terms, covariance = _term_moments(weights, means, variances)
    root = np.linalg.cholesky(covariance)
    whitened = slopes @ root
    energies, axes = np.linalg.eigh(whitened.T @ (weights[:, None] * whitened))
    axes = axes[:, np.cumsum(np.abs(energies)) >= max_error**2]
    directions, loadings = np.linalg.solve(root.T, axes), whitened @ axes

    neglected = slopes - loadings @ directions.T
    margins = MARGIN * _deviations(neglected, means, variances)
    projection = np.pad(directions, ((1, 0), (1, 0)))
    projection[0, 0] = 1
    return projection, np.vstack([coefficients[:, 0] + neglected @ mean_terms + margins, loadings.T])


def _term_moments(weights: Floats, means: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """The mean and covariance of [z, z^2] under the mixture."""
    centres = np.hstack([means, means**2 + variances])
    mean = weights @ centres
    between = (centres - mean).T @ (weights[:, None] * (centres - mean))
    linear, mixed, square = (
        np.diag(weights @ (variances * factor)) for factor in (1, 2 * means, 4 * means**2 + 2 * variances)
    )
    covariance = between + np.block([[linear, mixed], [mixed, square]])
    return mean, covariance + 1e-9 * np.diag(np.diag(covariance))  # Rounding must not make it singular.


def _deviations(slopes: Floats, means: Floats, variances: Floats) -> Floats:
    """The standard deviation of `slopes[c] . [z, z^2]` over the frames of Gaussian c."""
    linear, square = np.split(slopes, 2, axis=1)
    return np.sqrt((variances * (linear + 2 * means * square) ** 2 + 2 * (variances * square) ** 2).sum(axis=1))
