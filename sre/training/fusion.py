"""Joins trial lists, score files and data directories to fusion."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np

from sre.arrays import Floats, Ints
from sre.errors import InputError, parameter
from sre.evaluation.persons import number_persons
from sre.evaluation.reversal import warn_if_reversed
from sre.io.lists import read_map
from sre.io.sides import trial_sides
from sre.io.streams import Name
from sre.io.tables import require_keys
from sre.io.trials import Trials, read_scores, read_trials
from sre.scoring.development import Development, Evidence

NamedScores = Annotated[str, "[<system>=]<scores>"]
MoreNamedScores = Annotated[str, "[[<system>=]<scores>...]"]


@dataclass(frozen=True)
class TrialSources:
    """Where to find what is known about the two sides of the trials."""

    enroll_dir: Annotated[Path | None, "Data directory of the models, for their channels"] = None
    test_dir: Annotated[Path | None, "Data directory of the tests, for their channels, tasks and id2person"] = None
    enroll_seconds: Annotated[Path | None, "List of each enrolment recording and its seconds of speech"] = None
    test_seconds: Annotated[Path | None, "List of each test and its seconds of speech"] = None

    def __post_init__(self) -> None:
        if (self.enroll_dir is None) != (self.test_dir is None):
            raise InputError(f"give both {parameter('enroll_dir')} and {parameter('test_dir')}, or neither")
        if (self.enroll_seconds is None) != (self.test_seconds is None):
            raise InputError(f"give both {parameter('enroll_seconds')} and {parameter('test_seconds')}, or neither")

    def evidence(self, trials: Trials, score_files: Iterable[Name]) -> Evidence:
        recordings: dict[str, list[str]] = {}
        if self.enroll_dir and self.enroll_seconds:
            for key, speaker in sorted(read_map(self.enroll_dir / "utt2spk").items()):
                recordings.setdefault(speaker, []).append(key)
        model_seconds = _seconds(self.enroll_seconds, [recordings.get(name, [name]) for name in trials.models])
        test_seconds = _seconds(self.test_seconds, [[name] for name in trials.tests])
        models, tests, is_cross = trial_sides(trials, self.enroll_dir, self.test_dir)
        return Evidence(
            np.column_stack([read_scores(name, trials) for name in score_files]),
            models,
            tests,
            np.column_stack([model_seconds[trials.model_index], test_seconds[trials.test_index]]),
            is_cross,
        )

    def development(self, trials_name: Name, score_files: Collection[Name]) -> tuple[Trials, Development]:
        """The trials sorted by their ids, so that nothing depends on the order of any list."""
        trials = read_trials(trials_name)
        trials = trials.take(
            np.lexsort((_ranks(trials.tests)[trials.test_index], _ranks(trials.models)[trials.model_index]))
        )
        is_target = trials.is_target
        if is_target is None or is_target.all() or not is_target.any():
            raise InputError(f"{trials_name}: fusion needs target and nontarget trials, labelled in a third column")
        models, tests = persons_of(trials, self.test_dir)
        persons = np.column_stack([models[trials.model_index], tests[trials.test_index]])
        evidence = self.evidence(trials, score_files)
        for name, scores in zip(score_files, evidence.scores.T):
            warn_if_reversed(name, scores, is_target, "The fusion turns them round: apply it to scores that run alike.")
        return trials, Development(evidence, is_target, persons, np.ones(len(trials)))


def persons_of(trials: Trials, test_dir: Path | None) -> tuple[Ints, Ints]:
    """A number for the person of each model and of each test of some labelled trials."""
    assert trials.is_target is not None
    listed = test_dir / "id2person" if test_dir else None
    person_of = read_map(listed) if listed and listed.exists() else {}
    targets = trials.take(trials.is_target)
    return number_persons(trials.models, trials.tests, targets.model_index, targets.test_index, person_of)


def name_systems(arguments: Sequence[str]) -> dict[str, str]:
    """The score file of each system. One that is given without `name=` is named by its position."""
    files: dict[str, str] = {}
    for position, argument in enumerate(arguments, 1):
        name, _, file = argument.partition("=")
        if not (name and file) or "/" in name:
            name, file = str(position), argument
        if name in files:
            raise InputError(f"the system {name} is given twice; give each once")
        files[name] = file
    return files


def _ranks(names: Sequence[str]) -> Ints:
    return np.argsort(np.argsort(np.array(names, object)))


def _seconds(path: Path | None, groups: Sequence[Sequence[str]]) -> Floats:
    """The total for each group of recordings; 0 for all without a list."""
    if path is None:
        return np.zeros(len(groups))
    listed = read_map(path)
    require_keys(str(path), listed, {key for group in groups for key in group})
    return np.array([sum(_duration(path, listed, key) for key in group) for group in groups])


def _duration(path: Path, listed: Mapping[str, str], key: str) -> float:
    try:
        if 0 <= (seconds := float(listed[key])) < np.inf:
            return seconds
    except ValueError:
        pass
    raise InputError(f"{path}, key {key}: '{listed[key]}' is not a number of seconds; write the list again")
