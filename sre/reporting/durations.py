"""The error rate of trials, grouped by how much speech their test or their enrolment has."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from sre.arrays import Floats
from sre.evaluation import Detection
from sre.evaluation.figures import Figures, interval_figures
from sre.io.datadir import read_durations
from sre.io.lists import read_lengths
from sre.reporting.page import Picture
from sre.reporting.plots import plot_error_by_group
from sre.reporting.recordings import Recordings
from sre.reporting.trial_set import Condition, TrialSet

MOST_GROUPS = 5
TARGETS_PER_GROUP = 30  # More than two groups are made only if each can have so many.


def duration_pictures(
    exp: Path, trial_set: TrialSet, condition: Condition, scores: Floats, sides: Sequence[Recordings]
) -> Iterator[Picture]:
    """For the tests and for the models, where their durations are known and differ."""
    models, tests = sides
    for side, index in (tests, trial_set.pairs.test_index), (models, trial_set.pairs.model_index):
        for lengths, unit, origin in _length_lists(exp, side.directory):
            if all(utterance.key in lengths for group in side.groups for utterance in group):
                seconds = np.array([sum(lengths[utterance.key] for utterance in group) for group in side.groups])
                groups = figures_by_duration(trial_set, condition, scores, seconds.round(1)[index[condition.rows]])
                if len(groups) > 1:
                    svg = plot_error_by_group(groups, f"Seconds of {unit} in the {side.role}")
                    bars = "Bars are 95% intervals, where there are speakers enough."
                    yield Picture(f"By length of the {side.role}", svg, f"{bars} Durations are {origin}.")
                break


def figures_by_duration(
    trial_set: TrialSet, condition: Condition, scores: Floats, seconds: Floats
) -> dict[str, Figures]:
    """By range of `seconds`, which the condition's trials have. The ranges share the target trials about equally."""
    of_targets = seconds[condition.is_target]
    count = int(np.clip(len(of_targets) // TARGETS_PER_GROUP, 2, MOST_GROUPS))
    levels, sizes = np.unique(of_targets, return_counts=True)
    # Equal durations stay together: all go to the group of the middle one.
    group_of_level = ((np.cumsum(sizes) - sizes / 2) * count / len(of_targets)).astype(int)
    group_of = np.searchsorted(levels[1:][np.diff(group_of_level) > 0], seconds, side="right")
    groups = {}
    for group in range(group_of.max() + 1):
        inside = group_of == group
        part = Condition(condition.rows[inside], condition.is_target[inside])
        if part.has_both_kinds:
            detection = Detection(own := scores[part.rows], part.is_target)
            label = "\N{EN DASH}".join(dict.fromkeys(f"{end(seconds[inside]):g}" for end in (np.min, np.max)))
            groups[label] = {"eer": 100 * detection.eer(), "targets": len(detection.targets)}
            groups[label] |= interval_figures(trial_set.bootstrap(part), own, detection)
    return groups


def _length_lists(exp: Path, directory: Path) -> Iterator[tuple[Mapping[str, float], str, str]]:
    """The lists that may give the seconds of a set's recordings, best first, with what they measure and whence."""
    for path in sorted(exp.glob(f"feats/*/{directory.name}.seconds")):
        yield read_lengths(path), "speech", f"from {path.relative_to(exp)}"
    yield read_durations(directory), "audio", "from utt2dur"
