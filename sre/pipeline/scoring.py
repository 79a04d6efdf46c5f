"""Scores a trial list from tables. The models are held in memory, and the tests stream past them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sre.arrays import Floats, Ints
from sre.cli import progress
from sre.conditions import Sides
from sre.errors import InputError
from sre.io.models import Stored
from sre.io.tables import read_table
from sre.io.trials import Trials
from sre.pipeline.apply import batches, checked
from sre.scoring.cohort import Cohort
from sre.scoring.scorer import Scorer


def score_trials(
    backend: Stored[Any],
    cohort: Cohort | None,
    models_rspecifier: str,
    tests_rspecifier: str,
    trials: Trials,
    model_sides: Sides,
    test_sides: Sides,
) -> Floats:
    backend.check_output(models_rspecifier)
    backend.check_input(tests_rspecifier)
    used, model_index = np.unique(trials.model_index, return_inverse=True)
    models = _read_models(models_rspecifier, [trials.models[index] for index in used])
    scorer = Scorer(backend.model, models, model_sides.take(used), cohort)

    by_test = np.argsort(trials.test_index, kind="stable")
    edges = np.searchsorted(trials.test_index[by_test], np.arange(len(trials.tests) + 1))
    numbers = {name: number for number, name in enumerate(trials.tests) if edges[number] < edges[number + 1]}
    scores = np.empty(len(trials), np.float32)
    records = progress(read_table(tests_rspecifier, keys=numbers), len(numbers))
    for keys, inputs in batches(backend.model, records):
        tests = [checked(backend, tests_rspecifier, key, array) for key, array in zip(keys, inputs)]
        batch = [numbers[key] for key in keys]
        rows: Ints = np.concatenate([by_test[edges[number] : edges[number + 1]] for number in batch])
        test_index = np.repeat(np.arange(len(batch)), np.diff(edges)[batch])
        try:
            scores[rows] = scorer.score(tests, test_sides.take(batch), model_index[rows], test_index)
        except InputError as error:
            raise InputError(f"{models_rspecifier}: {error}; enrol them with {backend.path}") from None
    return scores


def _read_models(rspecifier: str, names: Sequence[str]) -> Floats:
    position = {name: index for index, name in enumerate(names)}
    models = np.empty((0, 0), np.float32)
    for name, row in read_table(rspecifier, keys=position):
        if not len(models):
            models = np.empty((len(names), row.size), np.float32)
        if row.shape != models.shape[1:]:
            raise InputError(f"{rspecifier}, key {name}: has shape {row.shape}; expected vectors of one size")
        models[position[name]] = row
    return models
