"""The trial lists of a test directory, each a condition, and the scores of a system on them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from sre.arrays import Floats, Ints, Mask
from sre.conditions import on_route
from sre.evaluation import Detection, Identification
from sre.evaluation.intervals import SpeakerBootstrap
from sre.evaluation.persons import number_persons
from sre.evaluation.reversal import reversal_notice
from sre.io.lists import read_map
from sre.io.sides import trial_sides
from sre.io.streams import Name
from sre.io.trials import Trials, read_scores, read_trials, union
from sre.reporting.result_tables import ALL, CSLP_TASKS, IDENTIFICATION_PREFIX

SUBSET_PREFIX = "trials_"


@dataclass(frozen=True)
class Condition:
    """One labelled list, as rows of its set's `pairs`."""

    rows: Ints
    is_target: Mask

    @property
    def has_both_kinds(self) -> bool:
        return bool(self.is_target.any() and not self.is_target.all())


@dataclass(frozen=True)
class TrialSet:
    """`pairs` holds each (model, test) of any condition once."""

    test_dir: Path
    pairs: Trials
    conditions: dict[str, Condition]

    def scores(self, name: Name) -> Floats:
        return read_scores(name, self.pairs)

    def detection(self, name: str, scores: Floats) -> Detection:
        """For one condition, from the scores of all `pairs`."""
        condition = self.conditions[name]
        return Detection(scores[condition.rows], condition.is_target)

    def identification(self, name: str, scores: Floats) -> Identification:
        condition = self.conditions[name]
        return Identification(scores[condition.rows], condition.is_target, self.pairs.test_index[condition.rows])

    def reversal_notice(self, name: object, scores: Floats) -> str:
        """A sentence if the scores of all `pairs` look reversed on the main list."""
        condition = self.conditions.get(ALL)
        return reversal_notice(name, scores[condition.rows], condition.is_target) if condition else ""

    def bootstrap(self, condition: Condition) -> SpeakerBootstrap:
        return SpeakerBootstrap(*self.persons_in(condition), condition.is_target)

    def persons_in(self, condition: Condition) -> tuple[Ints, Ints]:
        """The speaker of each trial's model, and of its test."""
        models, tests = self.persons
        return models[self.pairs.model_index[condition.rows]], tests[self.pairs.test_index[condition.rows]]

    @cached_property
    def person_of(self) -> dict[str, str]:
        return read_map(self.test_dir / "id2person") if (self.test_dir / "id2person").exists() else {}

    @cached_property
    def persons(self) -> tuple[Ints, Ints]:
        """A number for the speaker of each of `pairs.models` and of `pairs.tests`."""
        targets = self.pairs.take(np.concatenate([each.rows[each.is_target] for each in self.conditions.values()]))
        return number_persons(targets.models, targets.tests, targets.model_index, targets.test_index, self.person_of)


def read_trial_set(test_dir: Path, enroll_dir: Path | None = None) -> TrialSet:
    """`trials` is the condition `all`, `trials_x` is `x`, and `ident_x` keeps its name. Unlabelled lists are left out.

    With an enrolment directory, `single` and `cross` come from the channels unless they are listed.
    """
    pairs = read_trials(test_dir / "trials")
    conditions = {} if pairs.is_target is None else {ALL: Condition(np.arange(len(pairs)), pairs.is_target)}
    if conditions and enroll_dir is not None:
        sides = trial_sides(pairs, enroll_dir, test_dir)
        for task in CSLP_TASKS:
            rows: Ints = np.flatnonzero(on_route(task, *sides))
            if len(rows) and not (test_dir / (SUBSET_PREFIX + task)).exists():
                conditions[task] = Condition(rows, conditions[ALL].is_target[rows])
    for path in sorted(test_dir.glob(SUBSET_PREFIX + "*")) + sorted(test_dir.glob(IDENTIFICATION_PREFIX + "*")):
        name = path.name.removeprefix(SUBSET_PREFIX)
        if path.name.startswith(SUBSET_PREFIX) and (name in ("", ALL) or name.startswith(IDENTIFICATION_PREFIX)):
            name = path.name
        listed = read_trials(path)
        if listed.is_target is not None and len(listed):
            pairs, rows = union(pairs, listed)
            conditions[name] = Condition(rows, listed.is_target)
    return TrialSet(test_dir, pairs, conditions)
