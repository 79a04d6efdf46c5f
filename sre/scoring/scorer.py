"""Scores tests against enrolled models. The recipes and the deployed system both go through it."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from sre.arrays import Floats, Ints
from sre.conditions import Traits
from sre.errors import InputError
from sre.models.protocols import Backend
from sre.models.transforms.chain import has_speech
from sre.scoring.cohort import Cohort, Moments


class Scorer:
    def __init__(
        self,
        backend: Backend,
        models: Floats,
        sides: Traits,
        cohort: Cohort | None,
        moments: Moments | None = None,
    ) -> None:
        """`moments` are the models' own against the cohort, if they are known already."""
        if cohort and not backend.takes_cohort:
            raise InputError("a back end that scores frame by frame takes no cohort")
        self.backend, self.models, self.groups, self.cohort = backend, models, sides.group, cohort
        self.enrolled = has_speech(models)
        self.moments = moments or (cohort.model_moments(models, sides) if cohort else None)

    def score(self, inputs: Sequence[Floats], sides: Traits, model_index: Ints, test_index: Ints) -> Floats:
        """One score for each pair of indices. Where either side has no speech it is 0."""
        scores, tests = self.backend.compare(self.models, inputs, model_index, test_index)
        if tests is None:
            return scores
        scores = self._normalised(scores, tests, sides, model_index, test_index)
        return np.where(self.enrolled[model_index] & has_speech(tests)[test_index], scores, 0)

    def _normalised(self, scores: Floats, tests: Floats, sides: Traits, model_index: Ints, test_index: Ints) -> Floats:
        if not self.cohort:
            return scores
        norms = {}
        if self.moments:
            norms["z"] = partial(self.moments.standardise, index=model_index, group=sides.group[test_index])
        if moments := self.cohort.test_moments(tests, sides):
            norms["t"] = partial(moments.standardise, index=test_index, group=self.groups[model_index])
        if self.cohort.method == "s":
            return (norms["z"](scores) + norms["t"](scores)) / 2
        for letter in self.cohort.method:
            scores = norms[letter](scores)
        return scores
