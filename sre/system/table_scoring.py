"""Enrols speakers and scores trials from tables. The models are held in memory, and the tests stream past them."""

import logging
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from sre.arrays import Floats, Ints
from sre.conditions import Traits
from sre.io.models import Stored
from sre.io.table_sources import Table
from sre.io.trials import Trials
from sre.models.protocols import Backend
from sre.progress import progress
from sre.scoring.cohort import Cohort
from sre.scoring.scorer import Scorer
from sre.system.table_batches import batches, checked, grouped_inputs
from sre.system.table_roles import (
    is_marked_as_inputs,
    is_marked_as_models,
    not_enrolled,
    require_inputs,
    require_models,
)

log = logging.getLogger(__name__)


def enrolled_rows(
    backend: Stored[Backend], inputs: Table, speakers: Mapping[str, Sequence[str]]
) -> Iterator[tuple[str, Floats]]:
    if not is_marked_as_inputs(backend, inputs):
        require_inputs(backend, inputs, inputs.values())
    for names, recordings in grouped_inputs(backend, inputs, speakers):
        for name, row in zip(names, backend.model.enroll(recordings), strict=True):
            if not row.any():
                log.warning("%s has no speech; its trials will score 0", name)
            yield name, row


def score_tables(
    backend: Stored[Backend],
    cohort: Cohort | None,
    enrolled: Table,
    test_table: Table,
    trials: Trials,
    model_sides: Traits,
    test_sides: Traits,
) -> Floats:
    are_models = is_marked_as_models(backend, enrolled)
    are_inputs = is_marked_as_inputs(backend, test_table)
    used, model_index = np.unique(trials.model_index, return_inverse=True)
    models = _read_models(backend, enrolled, [trials.models[index] for index in used])
    scorer = None

    by_test = np.argsort(trials.test_index, kind="stable")
    edges = np.searchsorted(trials.test_index[by_test], np.arange(len(trials.tests) + 1))
    numbers = {name: number for number, name in enumerate(trials.tests) if edges[number] < edges[number + 1]}
    scores = np.empty(len(trials), np.float32)
    records = progress(test_table.records(numbers), len(numbers))
    for keys, inputs in batches(backend.model, records):
        if not (scorer or are_inputs):
            require_inputs(backend, test_table, inputs)
        tests = [checked(backend, test_table.name, key, array) for key, array in zip(keys, inputs)]
        if not scorer:  # A pipe can be read only once, so the first batch stands for the tests in these checks.
            if not are_models:
                require_models(backend, enrolled, models, tests)
            scorer = Scorer(backend.model, models, model_sides.take(used), cohort)
        batch = [numbers[key] for key in keys]
        rows: Ints = np.concatenate([by_test[edges[number] : edges[number + 1]] for number in batch])
        test_index = np.repeat(np.arange(len(batch)), np.diff(edges)[batch])
        scores[rows] = scorer.score(tests, test_sides.take(batch), model_index[rows], test_index)
    return scores


def _read_models(backend: Stored[Backend], table: Table, names: Sequence[str]) -> Floats:
    position = {name: index for index, name in enumerate(names)}
    models = np.empty((0, 0), np.float32)
    for name, row in table.records(position):
        if not len(models):
            models = np.empty((len(names), row.size), np.float32)
        if row.shape != models.shape[1:]:
            raise not_enrolled(backend, table, f"key {name} has shape {row.shape}, and models are vectors of one size")
        models[position[name]] = row
    return models
