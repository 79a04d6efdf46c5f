"""Scores tests against enrolled models. The recipes and the deployed system both go through it."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from sre.arrays import Floats, Ints
from sre.conditions import Sides
from sre.errors import InputError
from sre.models.backends.gmm_ubm import GmmUbm
from sre.models.protocols import Backend
from sre.models.transforms.chain import has_speech
from sre.scoring.cohort import Cohort, Moments


class Scorer:
    def __init__(
        self,
        backend: Backend | GmmUbm,
        models: Floats,
        sides: Sides,
        cohort: Cohort | None,
        moments: Moments | None = None,
    ) -> None:
        """`moments` are the models' own against the cohort, if they are known already."""
        if cohort and isinstance(backend, GmmUbm):
            raise InputError("a GMM-UBM takes no cohort")
        self.backend, self.models, self.groups, self.cohort = backend, models, sides.group, cohort
        self.enrolled = has_speech(models)
        self.moments = moments or (cohort.model_moments(models, sides) if cohort else None)

    def score(self, inputs: Sequence[Floats], sides: Sides, model_index: Ints, test_index: Ints) -> Floats:
        """One score for each pair of indices. Where either side has no speech it is 0."""
        if isinstance(self.backend, GmmUbm):
            self._require_size(self.backend.row_dim)
            scores: Floats = np.zeros(len(model_index))
            for test, frames in enumerate(inputs):
                rows = np.flatnonzero(test_index == test)
                scores[rows] = self.backend.score(self.models, frames, model_index[rows])
            return scores
        tests = self.backend.embed(inputs)
        self._require_size(tests.shape[1])
        scores = self._normalised(self._dot(tests, model_index, test_index), tests, sides, model_index, test_index)
        return np.where(self.enrolled[model_index] & has_speech(tests)[test_index], scores, 0)

    def _require_size(self, size: int) -> None:
        if self.models.shape[1] != size:
            raise InputError(f"the models have {self.models.shape[1]} dimensions, and this back end's have {size}")

    def _dot(self, tests: Floats, model_index: Ints, test_index: Ints) -> Floats:
        used, position = np.unique(model_index, return_inverse=True)
        if 2 * len(used) > len(self.models):  # Copying most of the models would cost more than the spare products.
            return (self.models @ tests.T)[model_index, test_index]
        return (self.models[used] @ tests.T)[position, test_index]

    def _normalised(self, scores: Floats, tests: Floats, sides: Sides, model_index: Ints, test_index: Ints) -> Floats:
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
