"""The channel and gender of models and tests, and the task of each trial, from their data directories."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sre.arrays import Mask
from sre.conditions import TASKS, UNKNOWN, Traits, common_channel, on_route
from sre.errors import InputError, first_few
from sre.io.datadir import Utterance, read_data_dir
from sre.io.trials import Trials, join, read_trials


def model_sides(enroll_dir: Path | None, names: Sequence[str]) -> Traits:
    """For speakers of an enrolment directory. Without a directory nothing is known."""
    return _sides(enroll_dir, names, "speaker")


def test_sides(test_dir: Path | None, names: Sequence[str]) -> Traits:
    """For utterances of a test directory. Without a directory nothing is known."""
    return _sides(test_dir, names, "key")


def trial_sides(trials: Trials, enroll_dir: Path | None, test_dir: Path | None) -> tuple[Traits, Traits, Mask]:
    """The channel and gender of each trial's model and of its test, and whether the trial is cross-channel."""
    models = model_sides(enroll_dir, trials.models).take(trials.model_index)
    tests = test_sides(test_dir, trials.tests).take(trials.test_index)
    return models, tests, cross_channel(trials, models, tests, test_dir)


def cross_channel(trials: Trials, models: Traits, tests: Traits, test_dir: Path | None) -> Mask:
    """Where a trial's channels are not both known, the list of the test directory that holds it decides."""
    is_cross = on_route("cross", models, tests)
    is_open = (models.channel == UNKNOWN) | (tests.channel == UNKNOWN)
    for prefix in "trials_", "ident_":
        if test_dir is None or not is_open.any():
            break
        paths = [test_dir / (prefix + task) for task in TASKS]
        single, cross = (is_open & _is_listed(trials, path) for path in paths)
        if len(both := np.flatnonzero(single & cross)):
            raise InputError(
                f"{paths[0]}: {len(both)} trial(s) are in {paths[1].name} too, and utt2channel does not say which is "
                f"right ({first_few([trials.name(row) for row in both[:6]])}); keep each in one list"
            )
        is_cross = is_cross & ~single | cross
        is_open &= ~(single | cross)
    return is_cross


def _is_listed(trials: Trials, path: Path) -> Mask:
    return join(trials, read_trials(path)) >= 0 if path.exists() else np.zeros(len(trials), bool)


def sides_of(groups: Sequence[Sequence[Utterance]]) -> Traits:
    channels = [common_channel([utterance.channel for utterance in group]) for group in groups]
    return Traits.named(channels, [group[0].gender for group in groups])


def _sides(directory: Path | None, names: Sequence[str], named_by: str) -> Traits:
    if directory is None:
        return Traits.named([""] * len(names), [""] * len(names))
    groups: dict[str, list[Utterance]] = {}
    for utterance in read_data_dir(directory):
        groups.setdefault(getattr(utterance, named_by), []).append(utterance)
    if missing := [name for name in names if name not in groups]:
        raise InputError(f"{directory}/utt2spk lacks {len(missing)} id(s) that trials name: {first_few(missing)}")
    return sides_of([groups[name] for name in names])
