"""Whether vectors of unit length have been through a transform that keeps their size, as nothing in them states."""

import numpy as np

from sre.arrays import Floats
from sre.models.transforms.chain import Transform, unit_length

_CHANCE = 1e-4  # of a wrong answer, if transformed vectors point anywhere
_MISFIT = 0.05  # nats for each dimension that are put down to neither distribution being Gaussian
_TRACE = 0.02  # what rounding leaves of a removed direction, as a share of a usual coordinate
_LENGTH_SLACK = 0.5  # Few recordings may overstate the within-speaker variance.
_CLEAR_RATIO = 4


def look_transformed(transform: Transform, rows: Floats) -> bool | None:
    """Inputs lie around the training mean, and outputs point anywhere. None if neither fits clearly better."""
    stages, dim = [stage for stage in transform.stages if not stage.keeps_direction], rows.shape[1]
    if not stages or (mean := stages[0].training_mean()) is None:
        return None
    if len(removed := stages[-1].removed_directions()):
        return bool(np.abs(rows @ removed.T).max() < _TRACE * dim**-0.5)
    deviations, within = stages[0].on_within_speaker_axes(rows - mean)
    # If the training vectors had unit length, what is left of it lies between the speakers.
    between, lean = 1 - mean @ mean - within.sum(), rows.mean(axis=0) @ mean
    if between < -_LENGTH_SLACK:  # They were longer, so these are outputs, or else inputs that were scaled down.
        return bool(lean <= np.linalg.norm(mean) * _chance_cosine(dim, 1))
    margin = _MISFIT * dim - np.log(_CHANCE) / len(rows)
    if _log_odds(deviations, within + max(between, 0) / dim) > margin:
        return False
    # Inputs from another domain fit the covariance badly too, but still lean towards the mean.
    is_far = _log_odds(deviations, np.full(dim, (1 - mean @ mean) / dim)) < -margin
    return True if is_far and lean <= mean @ mean / 2 else None


def match_only_when_transformed(transform: Transform, rows: Floats, inputs: Floats) -> bool:
    """Whether the rows lie in the space of the inputs: they resemble some, but only if both are transformed."""
    tests = unit_length(transform.extract(list(inputs)))
    as_inputs = unit_length(transform.extract(list(rows * np.linalg.norm(inputs, axis=1).mean())))
    least = _chance_cosine(rows.shape[1], len(rows) * len(tests))
    return bool(np.count_nonzero(as_inputs @ tests.T > least) > _CLEAR_RATIO * np.count_nonzero(rows @ tests.T > least))


def _log_odds(deviations: Floats, variances: Floats) -> float:
    """For each row on average: a Gaussian with these variances, against one that stands for any unit vector."""
    dim, variances = len(variances), np.maximum(variances, 1e-9)
    return float(dim - np.log(dim * variances).sum() - (deviations**2 / variances).sum(axis=1).mean()) / 2


def _chance_cosine(dim: int, pairs: int) -> float:
    """What hardly any of these pairs of random directions exceeds: c has a chance below (1 - c^2)^((dim - 1) / 2)."""
    return float(np.sqrt(1 - (_CHANCE / pairs) ** (2 / max(dim - 1, 1))))
