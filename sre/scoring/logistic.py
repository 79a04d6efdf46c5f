"""The prior-weighted logistic loss, whose minimiser is a calibrated log-likelihood ratio."""

import math

import numpy as np

from sre.arrays import Floats
from sre.scoring.development import Development

MAX_NEWTON_STEPS = 60
_TOLERANCE = 1e-13  # on the fall in loss that a step promises


class LogisticLoss:
    """Scaled so that LLRs of 0 cost 1; at a prior of one half it is Cllr."""

    def __init__(self, development: Development, prior: float) -> None:
        entropy = -prior * math.log(prior) - (1 - prior) * math.log(1 - prior)
        self.weights = development.shares(prior) / entropy
        self.signs = np.where(development.is_target, -1.0, 1.0)
        self.prior_log_odds = math.log(prior / (1 - prior))

    def __call__(self, llrs: Floats) -> tuple[float, Floats, Floats]:
        """The loss, and its first and second derivatives for each trial."""
        against = self.signs * (llrs + self.prior_log_odds)  # the log odds of the wrong answer
        smaller = np.exp(-np.abs(against))
        wrong = np.where(against > 0, 1, smaller) / (1 + smaller)
        loss = float(self.weights @ (np.maximum(against, 0) + np.log1p(smaller)))
        return loss, self.weights * self.signs * wrong, self.weights * smaller / (1 + smaller) ** 2


def fit_logistic(loss: LogisticLoss, features: Floats, penalty: Floats, offset: Floats | float = 0.0) -> Floats:
    """The w that minimises loss(features w + offset) + w' penalty w / 2, by damped Newton steps."""

    def evaluate(weights: Floats) -> tuple[float, Floats, Floats]:
        value, slopes, curvatures = loss(features @ weights + offset)
        return value + float(weights @ penalty @ weights) / 2, slopes, curvatures

    weights: Floats = np.zeros(features.shape[1])
    value, slopes, curvatures = evaluate(weights)
    for _ in range(MAX_NEWTON_STEPS):
        gradient = slopes @ features + penalty @ weights
        step = np.linalg.solve((features.T * curvatures) @ features + penalty, gradient)
        while gradient @ step > _TOLERANCE and (outcome := evaluate(weights - step))[0] > value:
            step /= 2
        if gradient @ step <= _TOLERANCE:
            break
        weights, (value, slopes, curvatures) = weights - step, outcome
    return weights
