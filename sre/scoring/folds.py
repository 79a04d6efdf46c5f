"""Speaker-wise cross-validation."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from sre.arrays import Ints, Mask
from sre.scoring.development import Development


class Folds:
    """Deals the speakers into groups, and holds out two groups at a time.

    A nontarget trial has two speakers, so only with pairs of groups is every trial scored by a fusion that has seen
    neither of them.
    """

    def __init__(self, development: Development, count: int) -> None:
        persons = development.persons
        size = int(persons.max()) + 1
        gender = np.zeros(size, int)
        gender[persons[:, 0]] = development.evidence.models.gender
        targets = np.bincount(persons[development.is_target, 0], minlength=size)
        self.count = min(count, len(np.unique(persons)))
        self.group_of: Ints = np.empty(size, int)
        self.group_of[np.lexsort((-targets, gender, targets == 0))] = np.arange(size) % self.count

    def splits(self, development: Development) -> Iterator[tuple[Mask, Mask]]:
        """The trials to train on and those to score. No trial is scored twice."""
        groups = self.group_of[development.persons]
        low, high = groups.min(axis=1), groups.max(axis=1)
        for first, second in combinations(range(self.count), 2):
            scored = (low == first) & (high == second)
            for group, other in (first, second), (second, first):
                if other == (group + 1) % self.count:
                    scored |= (low == group) & (high == group)
            yield ((groups != first) & (groups != second)).all(axis=1), scored
