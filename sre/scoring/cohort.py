"""Z-, T-, ZT-, TZ- and (adaptive) S-norm.

A model is standardised by its scores on impostor recordings of its own gender and of the test's channel group. A test
is standardised by its scores on cohort models of its own gender and of the model's channel group. So each side has
one mean and one deviation for each channel group that the other side might have.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

import numpy as np

from sre.arrays import Floats, Ints, Mask
from sre.conditions import ROOM_GROUP, TELEPHONE_GROUP, UNKNOWN, Traits

Method = Literal["z", "t", "zt", "tz", "s"]

LEAST_MATCHED = 30  # A smaller matched cohort estimates a deviation worse than a larger unmatched one.
_GROUPS = (UNKNOWN, TELEPHONE_GROUP, ROOM_GROUP)
_DEVIATION_FLOOR = 1e-6


@dataclass(frozen=True)
class Moments:
    """One row for each model or test, one column for each channel group of the other side."""

    mean: Floats
    deviation: Floats

    @classmethod
    def join(cls, parts: Sequence[Self | None]) -> Self | None:
        """None unless all are known."""
        if len(known := [part for part in parts if part]) < len(parts):
            return None
        return cls(np.concatenate([part.mean for part in known]), np.concatenate([part.deviation for part in known]))

    def standardise(self, scores: Floats, index: Ints, group: Ints) -> Floats:
        return (scores - self.mean[index, group]) / self.deviation[index, group]


@dataclass(frozen=True)
class Members:
    rows: Floats
    sides: Traits


@dataclass(frozen=True)
class Cohort:
    kind: ClassVar[str] = "cohort"
    method: Method
    top: int  # Above 0, only this many of the highest scores count: adaptive normalisation.
    models: Members | None  # The T cohort.
    impostors: Members | None  # The Z cohort. In S-norm, None if the models serve as impostors too.
    inner: Moments | None = None  # In ZT the cohort models' own Z moments; in TZ the impostors' own T moments.

    def with_inner_moments(self, same_speaker: Mask) -> Self:
        """`same_speaker` marks the cells of the models-by-impostors matrix that are not impostor trials."""
        if self.method not in ("zt", "tz"):
            return self
        assert self.models and self.impostors
        scores = np.where(same_speaker, np.nan, self.models.rows @ self.impostors.rows.T)
        if self.method == "zt":
            return replace(self, inner=self._moments(scores, self.models.sides, self.impostors.sides))
        return replace(self, inner=self._moments(scores.T, self.impostors.sides, self.models.sides))

    def model_moments(self, models: Floats, sides: Traits) -> Moments | None:
        if self.method == "t":
            return None
        return self._against(self.impostors or self.models, models, sides, self.method == "tz")

    def test_moments(self, tests: Floats, sides: Traits) -> Moments | None:
        return None if self.method == "z" else self._against(self.models, tests, sides, self.method == "zt")

    def raw_scores(self, rows: Floats, members: Members) -> Floats:
        return rows @ members.rows.T

    def _against(self, members: Members | None, rows: Floats, sides: Traits, second: bool) -> Moments:
        assert members
        scores = self.raw_scores(rows, members)
        if second:
            assert self.inner
            scores = self.inner.standardise(scores, np.arange(len(members.rows)), sides.group[:, None])
        return self._moments(scores, sides, members.sides)

    def _moments(self, scores: Floats, sides: Traits, members: Traits) -> Moments:
        """Of each row of scores, leaving out NaN cells."""
        mean, deviation = np.zeros((2, len(scores), len(_GROUPS)))
        for gender in np.unique(sides.gender):
            rows = sides.gender == gender
            done: dict[bytes, tuple[Floats, Floats]] = {}
            for group in _GROUPS:
                columns = matched(members, gender, group)
                if columns.tobytes() not in done:
                    done[columns.tobytes()] = _mean_and_deviation(scores[rows][:, columns], self.top)
                mean[rows, group], deviation[rows, group] = done[columns.tobytes()]
        return Moments(mean, deviation)


def matched(members: Traits, gender: int, group: int) -> Mask:
    """The members of this gender and channel group. What is unknown, or leaves too few, does not narrow the choice."""
    chosen = np.ones(len(members), bool)
    for wanted, actual in ((gender, members.gender), (group, members.group)):
        narrower = chosen & (actual == wanted)
        if wanted != UNKNOWN and narrower.sum() >= LEAST_MATCHED:
            chosen = narrower
    return chosen


def _mean_and_deviation(scores: Floats, top: int) -> tuple[Floats, Floats]:
    if 0 < top < scores.shape[1]:
        scores = -np.partition(-scores, top - 1, axis=1)[:, :top]  # NaN sorts last.
    counted = ~np.isnan(scores)
    counts = np.maximum(counted.sum(axis=1), 1)
    mean = np.where(counted, scores, 0).sum(axis=1, dtype=np.float64) / counts
    deviation = np.sqrt((np.where(counted, scores - mean[:, None], 0) ** 2).sum(axis=1) / counts)
    return mean, np.where(deviation > _DEVIATION_FLOOR * np.abs(mean), deviation, 1)
