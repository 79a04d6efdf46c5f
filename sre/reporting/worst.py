"""The trials and the speakers on which a system does worst, with the files to listen to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sre.arrays import Floats, Ints, Mask
from sre.reporting.recordings import Recordings
from sre.reporting.text_tables import Table
from sre.reporting.trial_set import Condition, TrialSet

WORST_TRIALS = 8
WORST_SPEAKERS = 5


@dataclass(frozen=True)
class WorstCases:
    """`scores` are those of all the set's pairs."""

    trial_set: TrialSet
    condition: Condition
    scores: Floats
    sides: tuple[Recordings, Recordings]

    def trial_tables(self) -> list[Table]:
        tables = []
        for title, is_target in ("Target trials with the lowest", True), ("Nontarget trials with the highest", False):
            worst = self._worst(self.condition.rows[self.condition.is_target == is_target], is_target, WORST_TRIALS)
            header = ["Model", "Test", "Speakers", "Channels", "Score"]
            rows = [self._describe(row) for row in worst]
            filled = [column for column in range(len(header)) if any(row[column] for row in rows)]
            header, *rows = ([row[column] for column in filled] for row in (header, *rows))
            tables.append(Table(f"{title} scores", header, rows, len(header) - 1, files=[*map(self._files, worst)]))
        return tables

    def speaker_tables(self, threshold: float) -> list[Table]:
        """By their rates of misses and of false alarms. A false alarm counts against both of its speakers."""
        is_wrong = (self.scores[self.condition.rows] >= threshold) != self.condition.is_target
        return [
            self._speaker_table("Speakers most often missed", "Missed", True, is_wrong),
            self._speaker_table("Speakers most often confused with others", "Accepted", False, is_wrong),
        ]

    def _speaker_table(self, title: str, error_name: str, is_target: bool, is_wrong: Mask) -> Table:
        of_kind = self.condition.is_target == is_target
        rows, is_wrong = self.condition.rows[of_kind], is_wrong[of_kind]
        models, tests = (persons[of_kind] for persons in self.trial_set.persons_in(self.condition))

        def count(chosen: Mask | slice) -> Ints:
            first, second = models[chosen], tests[chosen]
            return np.bincount(np.append(first, second[second != first]), minlength=len(self._names))

        trials, errors = count(slice(None)), count(is_wrong)
        # One more trial for everyone keeps a speaker with a single, wrong trial from heading the list.
        ranked = np.argsort(-errors / (trials + 1), kind="stable")[:WORST_SPEAKERS]
        cells, files = [], []
        for person in ranked[errors[ranked] > 0]:
            (worst,) = self._worst(rows[is_wrong & ((models == person) | (tests == person))], is_target, 1)
            share, score = f"{100 * errors[person] / trials[person]:.1f}", f"{self.scores[worst]:.2f}"
            cells.append([self._names[person], f"{errors[person]:,} of {trials[person]:,}", share, score])
            files.append(self._files(worst))
        note = "The files are those of each speaker's worst trial." if cells else "There is no such error."
        return Table(title, ["Speaker", error_name, "%", "Worst score"], cells, note=note, files=files)

    def _worst(self, rows: Ints, is_target: bool, count: int) -> Ints:
        merits = self.scores[rows] if is_target else -self.scores[rows]
        last = min(count, len(rows)) - 1
        candidates = np.flatnonzero(merits <= np.partition(merits, last)[last])
        return rows[candidates[np.argsort(merits[candidates], kind="stable")[:count]]]

    @cached_property
    def _names(self) -> dict[int, str]:
        """Each person's name in id2person, or else the first of their models or tests."""
        names: dict[int, str] = {}
        for side, persons in zip(self.sides, self.trial_set.persons):
            for name, person in sorted(zip(side.ids, persons.tolist())):
                names.setdefault(person, self.trial_set.person_of.get(name, name))
        return names

    def _ends(self, row: int) -> list[tuple[Recordings, int]]:
        pairs = self.trial_set.pairs
        return list(zip(self.sides, (pairs.model_index[row], pairs.test_index[row])))

    def _describe(self, row: int) -> list[str]:
        ids = [side.ids[index] for side, index in self._ends(row)]
        speakers = [self.trial_set.person_of.get(name, "") for name in ids]
        channels = [side.channel(index) for side, index in self._ends(row)]
        both = (" / ".join(dict.fromkeys(each or "?" for each in two)) * any(two) for two in (speakers, channels))
        return [*ids, *both, f"{self.scores[row]:.2f}"]

    def _files(self, row: int) -> list[tuple[str, str]]:
        return [line for side, index in self._ends(row) for line in side.files(index)]
