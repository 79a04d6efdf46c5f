"""A linear SVM for each speaker against one background, collapsed to a single vector."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from sre.arrays import Floats
from sre.errors import InputError
from sre.models.backends import smo
from sre.models.inputs import InputShape
from sre.models.protocols import LinearBackend
from sre.models.transforms.chain import Transform, has_speech

MAX_BACKGROUND = 16384  # A Gram matrix of 1 GiB.
_MARGIN_TOLERANCE = 1e-3
_SOFT_COST = 100  # Below it, the whole background may lie inside the margin.
_TELLING_ROWS = 512


@dataclass(frozen=True)
class Svm(LinearBackend):
    kind: ClassVar[str] = "svm"
    transform: Transform
    mean: Floats  # Centring changes only the bias, and keeps the kernel precise in single precision.
    scale: float  # Gives the kernel a mean diagonal of 1.
    background: Floats  # Centred and scaled.
    gram: Floats
    speakers: tuple[str, ...]  # Whose each background vector is.
    cost: float  # Of each class as a whole, shared among its vectors.

    @property
    def takes(self) -> InputShape:
        return self.transform.takes

    def enroll(self, speakers: Sequence[Sequence[Floats]]) -> Floats:
        """Rows [w, bias]."""
        return self.enroll_cohort(speakers, ())

    def enroll_cohort(self, speakers: Sequence[Sequence[Floats]], names: Sequence[str]) -> Floats:
        """No speaker is trained against its own recordings."""
        groups = [(rows - self.mean) * np.float32(self.scale) for rows in self.transform.extract_groups(speakers)]
        crosses = np.split(np.concatenate(groups) @ self.background.T, np.cumsum([len(rows) for rows in groups]))
        owners = np.array(self.speakers)
        models = np.zeros((len(groups), len(self.mean) + 1), np.float32)
        negatives = np.zeros((len(groups), len(owners)), np.float32)
        for index, (rows, cross) in enumerate(zip(groups, crosses)):
            if len(rows):
                others = owners != names[index] if names else np.ones(len(owners), bool)
                costs = self.cost / len(rows), others * (self.cost / np.count_nonzero(others))
                coefficients, models[index, -1] = smo.solve(self.gram, cross, rows @ rows.T, *costs)
                models[index, :-1] = np.dot(coefficients[: len(rows)].astype(np.float32), rows)
                negatives[index] = coefficients[len(rows) :]
        smo.collapse(models, self.background, negatives)
        models[:, :-1] *= self.scale
        models[:, -1] -= np.einsum("ij,j->i", models[:, :-1], self.mean, dtype=np.float64)
        return models

    def vectors(self, inputs: Sequence[Floats]) -> Floats:
        return self.embed(inputs)[:, :-1]

    def embed(self, tests: Sequence[Floats]) -> Floats:
        rows = self.transform.extract(tests)
        return np.hstack([rows, has_speech(rows)[:, None]])

    def looks_enrolled(self, rows: Floats) -> bool | None:
        """A machine scores some background vectors exactly -1, and their mean no higher than 1."""
        if not self.takes.fits(rows[0]):
            return None
        weights = rows[:_TELLING_ROWS, :-1].astype(np.float64)
        at_mean = weights @ self.mean + rows[:_TELLING_ROWS, -1]
        slack = weights @ self.background.T / self.scale + at_mean[:, None] + 1
        on_margin = np.abs(slack) < _MARGIN_TOLERANCE
        fits = on_margin.any(axis=1) | ((slack > 0).all(axis=1) & (self.cost < _SOFT_COST))
        if (fits & (at_mean < 1 + _MARGIN_TOLERANCE)).mean() < 0.7:
            return False
        by_chance = np.count_nonzero(np.abs(slack) < 100 * _MARGIN_TOLERANCE) / 100
        return True if on_margin.sum() > 3 * by_chance + 5 else None


def prepare_svm(transform: Transform, background: Floats, speakers: Sequence[str], cost: float) -> Svm:
    """Everything that the speakers' machines share. `background` is overwritten."""
    mean = background.mean(axis=0, dtype=np.float64).astype(np.float32)
    background -= mean
    spread = float(np.einsum("ij,ij->i", background, background).mean(dtype=np.float64))
    if len(set(speakers)) < 2 or spread == 0:
        raise InputError("an SVM background needs different recordings of at least two speakers")
    background *= spread**-0.5
    return Svm(transform, mean, spread**-0.5, background, background @ background.T, tuple(speakers), cost)
