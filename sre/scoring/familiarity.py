"""Weakens the ratio of a trial whose audio is unlike what the system learnt from.

Two recordings that depart from the training audio in the same way match for that reason, whoever speaks. Two that
differ more than any development pair did fail to match for that reason.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from sre.arrays import Floats, Ints, Mask
from sre.vad.acoustics import BACKED, DYNAMICS, ECHO, SECONDS, SPECTRA

PARTS = SPECTRA, ECHO, DYNAMICS
RIDGE = 0.003
USUAL_SHARE = 0.995  # Of development trials.
LEEWAYS = 1.25, 2.0, 1.2  # For each part: a speaker shares more with themselves than impostors do.
NATS_PER_SHARED = 0.3
FAR_APART = 2.0
TRIALS_PER_BLOCK = 1 << 14
MOST_FITTED_TRIALS = 50_000


@dataclass(frozen=True)
class Usual:
    """A Gaussian of one part of the acoustics, whose mean and scale depend on the seconds of speech."""

    kind: ClassVar[str] = "usual_acoustics"

    mean: Floats  # 2 x size: of long speech, and the change for each unit of shortness.
    whitening: Floats
    spread: Floats  # The same two terms for the log of the whitened length.
    most_shared: float = 0.0
    most_apart: float = 0.0

    def departures(self, acoustics: Floats, part: slice) -> Floats:
        terms = _terms(acoustics)
        return (acoustics[:, part] - terms @ self.mean) @ self.whitening / np.exp(terms @ self.spread)[:, None]


@dataclass(frozen=True)
class Familiarity:
    kind: ClassVar[str] = "familiarity"
    parts: tuple[Usual, ...]


@dataclass(frozen=True)
class Tempered:
    llrs: Floats
    are_backed: Mask  # A match was voided, since music or the like goes on beneath both voices.
    discounts: Floats  # What was taken from a match for an unfamiliar sound that both sides have.
    are_apart: Mask  # The two sides sound far more different than any that were known.


def temper(
    llrs: Floats, familiarity: Familiarity | None, models: Floats, tests: Floats, model_index: Ints, test_index: Ints
) -> Tempered:
    """`models` and `tests` are acoustics, with zeros where they are not known. A ratio only ever moves towards 0."""
    are_backed = (llrs > 0) & (models[model_index, BACKED] > 0) & (tests[test_index, BACKED] > 0)
    llrs = np.where(are_backed, 0, llrs)
    excess, apart = np.zeros(len(llrs)), np.ones(len(llrs))
    known = (models[model_index, SECONDS] > 0) & (tests[test_index, SECONDS] > 0)
    for usual, part in zip(familiarity.parts if familiarity else (), PARTS):
        shared, distances = _compare(usual, part, models, tests, model_index, test_index)
        excess += known * np.maximum(shared - usual.most_shared, 0)
        apart = np.maximum(apart, known * distances / usual.most_apart)
    discounts = np.clip(llrs, 0, NATS_PER_SHARED * excess)
    return Tempered(np.where(llrs > 0, llrs - discounts, llrs / apart), are_backed, discounts, apart > FAR_APART)


def fit_usual(acoustics: Floats, recordings: int) -> Familiarity:
    """From cuts of so many recordings."""
    acoustics, parts = acoustics[acoustics[:, SECONDS] > 0].astype(np.float64), []
    terms = _terms(acoustics)
    for part in PARTS:
        mean = np.linalg.lstsq(terms, acoustics[:, part], rcond=None)[0]
        residuals = acoustics[:, part] - terms @ mean
        covariance = residuals.T @ residuals / len(residuals)
        ridge = RIDGE + (len(covariance) / (len(covariance) + recordings)) ** 3
        whitening = _whitening(covariance + np.diag(ridge * np.diag(covariance) + 1e-6))
        lengths = np.log(((residuals @ whitening) ** 2).mean(axis=1) + 1e-3) / 2
        parts.append(Usual(mean, whitening, np.linalg.lstsq(terms, lengths, rcond=None)[0]))
    return Familiarity(tuple(parts))


def widened(familiarity: Familiarity, acoustics: Floats) -> Familiarity:
    """Centred on another domain, whose own variation is added, since a few of its microphones do not show all."""
    parts = []
    for usual, part in zip(familiarity.parts, PARTS):
        residuals = acoustics[:, part] - _terms(acoustics) @ usual.mean
        covariance = np.linalg.inv(usual.whitening @ usual.whitening.T) + np.cov(residuals.T, bias=True)
        mean = usual.mean + np.outer([1, 0], residuals.mean(axis=0))
        parts.append(replace(usual, mean=mean, whitening=_whitening(covariance)))
    return Familiarity(tuple(parts))


def with_limits(
    familiarity: Familiarity, models: Floats, tests: Floats, model_index: Ints, test_index: Ints, is_target: Mask
) -> Familiarity:
    """With limits that are at least as wide as these trials need, and as chance alone would."""
    rows = np.random.default_rng(0).permutation(len(is_target))[:MOST_FITTED_TRIALS]
    parts = []
    for usual, part, leeway in zip(familiarity.parts, PARTS, LEEWAYS):
        shared, apart = _compare(usual, part, models, tests, model_index[rows], test_index[rows])
        size = len(usual.whitening)
        most_shared = max(leeway * _quantile(shared[~is_target[rows]]), usual.most_shared, 2 * np.sqrt(size))
        most_apart = max(_quantile(apart), usual.most_apart, 4 * size)
        parts.append(replace(usual, most_shared=most_shared, most_apart=most_apart))
    return Familiarity(tuple(parts))


def _compare(
    usual: Usual, part: slice, models: Floats, tests: Floats, model_index: Ints, test_index: Ints
) -> tuple[Floats, Floats]:
    """For each trial, the square of the departure that both sides have, and that of their distance."""
    first, second = usual.departures(models, part), usual.departures(tests, part)
    products = np.zeros(len(model_index))
    for start in range(0, len(products), TRIALS_PER_BLOCK):
        rows = slice(start, start + TRIALS_PER_BLOCK)
        products[rows] = np.einsum("ij,ij->i", first[model_index[rows]], second[test_index[rows]])
    squares = np.array([(first**2).sum(axis=1)[model_index], (second**2).sum(axis=1)[test_index]]) + 1e-9
    # One very odd recording has a large product with anything, so the longer departure is cut to the shorter.
    return products * np.sqrt(squares.min(axis=0) / squares.max(axis=0)), squares.sum(axis=0) - 2 * products


def _quantile(values: Floats) -> float:
    return float(np.quantile(values, USUAL_SHARE)) if len(values) else 0.0


def _whitening(covariance: Floats) -> Floats:
    return np.linalg.inv(np.linalg.cholesky(covariance)).T


def _terms(acoustics: Floats) -> Floats:
    return np.column_stack([np.ones(len(acoustics)), 1 / np.sqrt(acoustics[:, SECONDS] + 0.5)])
