"""Scores a trial list from tables. The models are held in memory, and the tests stream past them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sre.arrays import Floats, Ints
from sre.conditions import Sides
from sre.io.models import Stored
from sre.io.tables import read_table
from sre.io.trials import Trials
from sre.progress import progress
from sre.scoring.cohort import Cohort
from sre.scoring.scorer import Scorer
from sre.system.table_batches import batches, checked
from sre.system.table_roles import (
    is_marked_as_inputs,
    is_marked_as_models,
    not_enrolled,
    require_inputs,
    require_models,
)


def score_trials(
    backend: Stored[Any],
    cohort: Cohort | None,
    models_rspecifier: str,
    tests_rspecifier: str,
    trials: Trials,
    model_sides: Sides,
    test_sides: Sides,
) -> Floats:
    are_models = is_marked_as_models(backend, models_rspecifier)
    are_inputs = is_marked_as_inputs(backend, tests_rspecifier)
    used, model_index = np.unique(trials.model_index, return_inverse=True)
    models = _read_models(backend, models_rspecifier, [trials.models[index] for index in used])
    scorer = None

    by_test = np.argsort(trials.test_index, kind="stable")
    edges = np.searchsorted(trials.test_index[by_test], np.arange(len(trials.tests) + 1))
    numbers = {name: number for number, name in enumerate(trials.tests) if edges[number] < edges[number + 1]}
    scores = np.empty(len(trials), np.float32)
    records = progress(read_table(tests_rspecifier, keys=numbers), len(numbers))
    for keys, inputs in batches(backend.model, records):
        if not (scorer or are_inputs):
            require_inputs(backend, tests_rspecifier, inputs)
        tests = [checked(backend, tests_rspecifier, key, array) for key, array in zip(keys, inputs)]
        if not scorer:  # A pipe can be read only once, so the first batch stands for the tests in these checks.
            if not are_models:
                require_models(backend, models_rspecifier, models, tests)
            scorer = Scorer(backend.model, models, model_sides.take(used), cohort)
        batch = [numbers[key] for key in keys]
        rows: Ints = np.concatenate([by_test[edges[number] : edges[number + 1]] for number in batch])
        test_index = np.repeat(np.arange(len(batch)), np.diff(edges)[batch])
        scores[rows] = scorer.score(tests, test_sides.take(batch), model_index[rows], test_index)
    return scores


def _read_models(backend: Stored[Any], rspecifier: str, names: Sequence[str]) -> Floats:
    position = {name: index for index, name in enumerate(names)}
    models = np.empty((0, 0), np.float32)
    for name, row in read_table(rspecifier, keys=position):
        if not len(models):
            models = np.empty((len(names), row.size), np.float32)
        if row.shape != models.shape[1:]:
            raise not_enrolled(
                backend, rspecifier, f"key {name} has shape {row.shape}, and models are vectors of one size"
            )
        models[position[name]] = row
    return models
