"""Adapts a back end to another domain. It works on rows, so speakers who are enrolled already carry over."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from sre.arrays import Floats, Ints
from sre.conditions import Traits
from sre.models.inputs import InputShape
from sre.models.protocols import LinearBackend
from sre.models.transforms.chain import has_speech, unit_length
from sre.scoring.cohort import Cohort, Members

MOST_DIRECTIONS = 20
USUAL_VARIANCE = 0.02  # Of unit vectors along one direction. A direction with more has its weight lowered.
SHARED_BY = 2  # People, at the least, for a direction between them to be the domain's.
MEMBERS_EACH = 3


@dataclass(frozen=True)
class RowMap:
    """Takes the domain's offset from rows, and a share of the directions in which the domain varies most."""

    kind: ClassVar[str] = "row_map"

    offset: Floats
    directions: Floats  # One in each row.
    removed: Floats
    members: Members | None  # Mapped rows of the domain, which join the cohort.

    def apply(self, rows: Floats, to_unit_length: bool) -> Floats:
        mapped = rows - self.offset
        mapped -= (mapped @ self.directions.T * self.removed) @ self.directions
        mapped[~has_speech(rows)] = 0
        return unit_length(mapped) if to_unit_length else mapped


@dataclass(frozen=True)
class BackendAdaptation:
    kind: ClassVar[str] = "backend_adaptation"
    models: RowMap
    tests: RowMap | None  # None where tests and models have the same rows.

    def centring(self) -> "BackendAdaptation":
        """The part that does not depend on who is who."""
        models, tests = (
            m and RowMap(m.offset, m.directions[:0], m.removed[:0], None) for m in (self.models, self.tests)
        )
        assert models
        return BackendAdaptation(models, tests)

    def extended(self, cohort: Cohort) -> Cohort:
        """ZT and TZ stay as they are: their members are normalised by each other, and their owners are not kept."""
        if not (members := self.models.members or (self.tests and self.tests.members)):
            return cohort
        impostors = _joined(cohort.impostors, (self.tests or self.models).members)
        return _Extended(cohort.method, cohort.top, _joined(cohort.models, members), impostors, None, len(members.rows))


@dataclass(frozen=True)
class _Extended(Cohort):
    """Its last members are the domain's. The speaker may be one of them, so the nearest few are left out."""

    joined: int = 0

    def raw_scores(self, rows: Floats, members: Members) -> Floats:
        scores = super().raw_scores(rows, members)
        own = scores[:, -self.joined :]
        np.put_along_axis(own, np.argsort(own, axis=1)[:, -MEMBERS_EACH:], np.nan, axis=1)
        return scores


@dataclass(frozen=True)
class AdaptedBackend(LinearBackend):
    backend: LinearBackend
    adaptation: BackendAdaptation

    @property
    def takes(self) -> InputShape:
        return self.backend.takes

    def adapt_models(self, rows: Floats) -> Floats:
        return self.adaptation.models.apply(rows, self.backend.is_symmetric)

    def enroll(self, speakers: Sequence[Sequence[Floats]]) -> Floats:
        return self.adapt_models(self.backend.enroll(speakers))

    def embed(self, tests: Sequence[Floats]) -> Floats:
        row_map = self.adaptation.tests or self.adaptation.models
        return row_map.apply(self.backend.embed(tests), self.backend.is_symmetric)

    def vectors(self, inputs: Sequence[Floats]) -> Floats:
        return self.embed(inputs) if self.backend.is_symmetric else self.backend.vectors(inputs)


def fit_adaptation(
    backend: LinearBackend, cohort: Cohort, models: Floats, tests: Floats, traits: Traits, persons: Ints
) -> BackendAdaptation:
    """From each of the domain's recordings as a model and as a test."""
    joins = cohort.inner is None
    first = _fit_map(models, cohort.models, traits, persons, backend.is_symmetric, joins)
    if backend.is_symmetric:
        return BackendAdaptation(first, None)
    return BackendAdaptation(first, _fit_map(tests, cohort.impostors, traits, persons, False, joins))


def _fit_map(rows: Floats, known: Members | None, traits: Traits, persons: Ints, are_unit: bool, joins: bool) -> RowMap:
    _, person_of, counts = np.unique(persons, return_inverse=True, return_counts=True)
    shares = (np.eye(len(counts))[person_of] / counts).T.astype(np.float32)
    means = shares @ rows
    centre = means.mean(axis=0)
    offset = centre - known.rows.mean(axis=0) if known else np.zeros_like(centre)
    # A few people's mean is off centre by chance, so only the share of the offset beyond that is the domain's.
    chance = means.var(axis=0).sum() / max(len(means) - 1, 1) if len(means) > 1 else np.inf
    offset *= max(0, 1 - chance / (offset @ offset + 1e-30))

    directions, removed = rows[:0], np.zeros(0, np.float32)
    if are_unit:
        # A direction must not be one person's own, since those who are enrolled later may be among these.
        apart = (means - centre) / np.sqrt(len(means))
        variances, between = _principal(apart)
        shared = np.maximum(variances - SHARED_BY * (apart**2).sum(axis=1).max(), 0)
        within = (rows - means[person_of]) * np.sqrt(shares.mean(axis=0))[:, None]
        variances, directions = _principal(np.vstack([within, between * np.sqrt(shared)[:, None]]))
        removed = (1 - 1 / np.sqrt(1 + variances / USUAL_VARIANCE)).astype(np.float32)
    row_map = RowMap(offset.astype(np.float32), directions, removed, None)
    if not (known and joins):
        return row_map
    chosen = np.concatenate([np.flatnonzero(person_of == person)[:MEMBERS_EACH] for person in range(len(counts))])
    return replace(row_map, members=Members(row_map.apply(rows[chosen], are_unit), traits.take(chosen)))


def _principal(rows: Floats) -> tuple[Floats, Floats]:
    """The largest sums of squares along a direction, and those directions."""
    variances, mixtures = (each[..., -MOST_DIRECTIONS:] for each in np.linalg.eigh(rows @ rows.T))
    return np.maximum(variances, 0), unit_length(mixtures.T @ rows).astype(np.float32)


def _joined(first: Members | None, second: Members | None) -> Members | None:
    if not (first and second):
        return first
    return Members(np.concatenate([first.rows, second.rows]), Traits.join([first.sides, second.sides]))
