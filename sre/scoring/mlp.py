"""Fusion by a perceptron with one hidden layer, trained by conjugate gradients.

Training starts from a net that computes the linear fusion, and the L2 penalty pulls back towards that net rather than
towards zero. So a strong penalty gives the linear fusion, and the problem is nearly convex: the result does not hang
on the last digits of the scores.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import scipy

from sre.arrays import Floats
from sre.scoring.development import Development, Evidence
from sre.scoring.linear_fusion import fit_linear
from sre.scoring.logistic import LogisticLoss

HIDDEN_UNITS = 100
DECAYS = (3.0, 0.3, 0.03)  # to be divided by the number of speakers
MAX_ITERATIONS = 300
_LINEAR_GAIN = 0.01  # keeps the unit that carries the linear fusion in the straight part of tanh
_LINEAR_RIDGE = 0.02


@dataclass(frozen=True)
class Mlp:
    """The paper's sigmoid output is the posterior; the LLR is its argument, less the prior log odds."""

    kind: ClassVar[str] = "mlp"

    mean: Floats
    deviation: Floats
    hidden_weights: Floats  # (systems + 1) x units; the last row holds the biases
    output_weights: Floats  # one for each unit
    bias: float

    @property
    def least_seconds(self) -> None:
        """It knows nothing of durations."""

    def llrs(self, evidence: Evidence) -> Floats:
        hidden = _tanh(_inputs(evidence, self.mean, self.deviation) @ self.hidden_weights)
        return hidden @ self.output_weights + self.bias


def fit_mlp(development: Development, prior: float, decay: float, is_rough: bool = False) -> Mlp:
    """A rough fit stops early, and is good enough to compare penalties."""
    mean, deviation = development.standardisation()
    inputs = _inputs(development.evidence, mean, deviation)
    linear = fit_linear(development, prior, _LINEAR_RIDGE)
    linear_unit = _LINEAR_GAIN * np.append(linear.weights * deviation, linear.bias + linear.weights @ mean)
    spread = np.append(np.full(len(mean), len(mean) ** -0.5), 1)[:, None]
    objective = Objective(
        inputs,
        np.random.default_rng(0).normal(0, spread, (len(spread), HIDDEN_UNITS - 1)),
        _tanh(inputs @ linear_unit) / _LINEAR_GAIN,
        LogisticLoss(development, prior),
        decay / development.speakers,
    )
    options = {"maxiter": MAX_ITERATIONS, "gtol": 2e-4 if is_rough else 1e-6}
    change = scipy.optimize.minimize(objective, np.zeros(objective.size), method="CG", jac=True, options=options).x
    hidden_weights, output_weights, bias = objective.weights(change)
    return Mlp(
        mean,
        deviation,
        np.column_stack([linear_unit, hidden_weights]),
        np.append(1 / _LINEAR_GAIN, output_weights),
        bias,
    )


@dataclass(frozen=True)
class Objective:
    """The penalised loss, as a function of how far the free units' weights have moved from their start."""

    inputs: Floats
    start: Floats  # of the hidden weights; the output weights start at 0
    offset: Floats  # the linear unit's output
    loss: LogisticLoss
    penalty: float

    @property
    def size(self) -> int:
        return self.start.size + self.start.shape[1] + 1

    def weights(self, change: Floats) -> tuple[Floats, Floats, float]:
        hidden_change = change[: self.start.size].reshape(self.start.shape)
        return self.start + hidden_change, change[self.start.size : -1], float(change[-1])

    def __call__(self, change: Floats) -> tuple[float, Floats]:
        """The value and its gradient."""
        hidden_weights, output_weights, bias = self.weights(change)
        hidden = _tanh(self.inputs @ hidden_weights)
        value, slopes, _ = self.loss(hidden @ output_weights + bias + self.offset)
        output_gradient = slopes @ hidden
        pulls = self.inputs.T * slopes
        hidden_gradient = (pulls.sum(axis=1)[:, None] - pulls @ np.square(hidden, out=hidden)) * output_weights
        gradient = np.concatenate([hidden_gradient.ravel(), output_gradient, [slopes.sum()]])
        return value + self.penalty * float(change @ change) / 2, gradient + self.penalty * change


def _inputs(evidence: Evidence, mean: Floats, deviation: Floats) -> Floats:
    return np.column_stack([(evidence.scores - mean) / deviation, np.ones(len(evidence))])


def _tanh(values: Floats) -> Floats:
    """In place, as 1 - 2 / (1 + exp 2x): numpy's float64 exp is several times faster than its tanh."""
    with np.errstate(over="ignore"):
        np.exp(np.multiply(values, 2, out=values), out=values)
    values += 1
    return np.subtract(1, np.divide(2, values, out=values), out=values)
