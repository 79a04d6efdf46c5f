"""Speakers and audio that lie on both sides of a split, or of a trial."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np

from sre.arrays import Ints
from sre.data.same_audio import Track, identify_tracks
from sre.data.sets import PHASES, SETS, Sets
from sre.errors import first_few
from sre.io.datadir import Utterance
from sre.io.trials import Trials, join

LEAST_OVERLAP_SECONDS = 0.1  # Neighbouring segments often share a little padding.
SPLITS = {"train": ["train"]} | {phase: [f"{phase}_enroll", f"{phase}_test"] for phase in PHASES}

PersonMaps = Mapping[str, Mapping[str, str]]  # The id2person of dev and of eval.


class Sounds:
    """The utterances of each set, grouped by the sound that they are cut from."""

    def __init__(self, sets: Sets, seconds: Mapping[str, float], base: Path) -> None:
        """`seconds` holds the length of each source that is a file, and `base` is where commands run."""
        owners: dict[Track, set[str]] = defaultdict(set)
        for name in SETS:
            for u in sets[name]:
                owners[u.source, u.side].add(name)
        identity = identify_tracks(owners, seconds, base)
        self.groups: dict[str, dict[Hashable, list[Utterance]]] = {name: defaultdict(list) for name in SETS}
        for name in SETS:
            for u in sets[name]:
                self.groups[name][identity[u.source, u.side]].append(u)

    def shared(self, first_sets: Sequence[str], second_sets: Sequence[str]) -> Iterator[tuple[Utterance, Utterance]]:
        """An utterance from each side, wherever the two have some audio in common."""
        for first, second in ((self.groups[one], self.groups[other]) for one in first_sets for other in second_sets):
            for sound in filter(first.__contains__, second):
                starts, ends = np.array([(u.start, u.end or math.inf) for u in first[sound]]).T
                for u in second[sound]:
                    common = np.minimum(ends, u.end or math.inf) - np.maximum(starts, u.start)
                    yield from ((first[sound][row], u) for row in np.flatnonzero(common > LEAST_OVERLAP_SECONDS))


def listed_person(set_name: str, utterance: Utterance, id2person: PersonMaps) -> str | None:
    phase, _, kind = set_name.partition("_")
    person_of = id2person.get(phase, {})
    return (person_of.get(utterance.key) if kind == "test" else None) or person_of.get(utterance.speaker)


def overlap_notices(
    sets: Sets, id2person: PersonMaps, lists: Mapping[str, Mapping[str, Trials]], sounds: Sounds
) -> Iterator[str]:
    """A sentence for each overlap. `lists` holds the trial lists of dev and of eval."""
    for first, second in combinations(SPLITS, 2):
        place = f"are in both {first} and {second}"
        consequence = f"so the {second} results may look better than they are"
        if shared := sorted(_shared_persons(sets, id2person, first, second)):
            yield f"{len(shared)} speaker(s) {place} ({first_few(shared)}), {consequence}"
        twins = {later.recording: early.recording for early, later in sounds.shared(SPLITS[first], SPLITS[second])}
        if names := [name if name == twin else f"{name} = {twin}" for name, twin in sorted(twins.items())]:
            yield f"{len(names)} recording(s) {place} ({first_few(names)}), {consequence}"
    for phase in PHASES:
        pairs, trials = lists[phase]["pairs"], lists[phase]["trials"]
        same_audio = {(u.speaker, test.key) for u, test in sounds.shared(*([name] for name in SPLITS[phase]))}
        if len(rows := _rows_of(same_audio, pairs)):
            yield (
                f"{len(rows)} {phase} trial(s) have the same audio in both the enrolment and the test "
                f"({_names(pairs, rows)}), so they score too high and the {phase} results mislead"
            )
        if len(rows := _impostors_of_themselves(sets, id2person, phase, trials)):
            yield (
                f"{len(rows)} {phase} trial(s) are labelled nontarget but have the same person on both sides "
                f"({_names(trials, rows)}), so the labels or the ids are wrong"
            )


def _shared_persons(sets: Sets, id2person: PersonMaps, first: str, second: str) -> set[str]:
    """An id counts too, unless id2person says on both sides who it is: dev and eval may number their models alike."""
    known, ids = [], []
    for split in first, second:
        both = {(u.speaker, listed_person(name, u, id2person)) for name in SPLITS[split] for u in sets[name]}
        known.append({person or speaker for speaker, person in both})
        ids.append(({speaker for speaker, _ in both}, {speaker for speaker, person in both if not person}))
    (first_ids, first_unlisted), (second_ids, second_unlisted) = ids
    return known[0] & known[1] | first_unlisted & second_ids | second_unlisted & first_ids


def _impostors_of_themselves(sets: Sets, id2person: PersonMaps, phase: str, trials: Trials) -> Ints:
    if trials.is_target is None:
        return np.zeros(0, int)
    enroll, test = SPLITS[phase]
    models = {u.speaker: listed_person(enroll, u, id2person) or u.speaker for u in sets[enroll]}
    # A test that is its own speaker is, by Kaldi's convention, of somebody unknown.
    tests = {u.key: listed_person(test, u, id2person) or (u.speaker if u.speaker != u.key else "") for u in sets[test]}
    names = [models[model] for model in trials.models] + [tests[test] for test in trials.tests]
    of_models, of_tests = np.split(np.unique(names, return_inverse=True)[1].astype(np.int32), [len(trials.models)])
    return np.flatnonzero((of_models[trials.model_index] == of_tests[trials.test_index]) & ~trials.is_target)


def _rows_of(pairs: set[tuple[str, str]], trials: Trials) -> Ints:
    """The rows of those (model, test) pairs that are trials."""
    if not pairs:
        return np.zeros(0, int)
    (models, model_index), (tests, test_index) = (np.unique(names, return_inverse=True) for names in zip(*pairs))
    rows = join(Trials(models.tolist(), tests.tolist(), model_index, test_index), trials)
    return np.sort(rows[rows >= 0])


def _names(trials: Trials, rows: Ints) -> str:
    return first_few([trials.name(row) for row in rows[:6]])
