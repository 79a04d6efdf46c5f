"""Runs trained models over tables, and gives the results in memory."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sre.arrays import Floats
from sre.declarations import takes_options
from sre.errors import InputError
from sre.io.models import Stored
from sre.io.sides import model_sides, test_sides
from sre.io.table_sources import ArrayTable, Table, TableLike, as_floats, as_table
from sre.models.gmm.diagonal import DiagGmm
from sre.models.gmm.soft import SoftGmm
from sre.progress import progress
from sre.scoring.cohort import Cohort
from sre.system.kinds import BACKENDS, EXTRACTORS, cohort_of
from sre.system.table_batches import all_checked, extracted
from sre.system.table_scoring import enrolled_rows, score_tables
from sre.training.arguments import as_path
from sre.training.given_trials import TrialsLike, as_trials
from sre.training.speaker_lists import SpeakersLike, as_speakers
from sre.training.trained import ModelLike, as_stored


@takes_options
def compute_stats(ubm: ModelLike, features: TableLike, *, exact: bool = False) -> Table:
    """Each recording's Baum-Welch statistics against a UBM or a soft GMM: Gaussians x (1 + dimensions)."""
    stored = as_stored(ubm, "ubm", DiagGmm, SoftGmm)
    stored = replace(stored, model=stored.model.with_exact_posteriors(exact))
    return _extract(stored, as_table(features, "features"), "stats")


def extract_vectors(extractor: ModelLike, inputs: TableLike) -> Table:
    """Each recording's GLDS vector, speaker factors, i-vector or transformed vector, as the extractor decides."""
    return _extract(as_stored(extractor, "extractor", *EXTRACTORS, mapped=True), as_table(inputs, "inputs"), "vectors")


def enroll_models(backend: ModelLike, inputs: TableLike, speakers: SpeakersLike) -> Table:
    """A model for each speaker, from all of that speaker's recordings."""
    stored, table = as_stored(backend, "backend", *BACKENDS, mapped=True), as_table(inputs, "inputs")
    listed = as_speakers(speakers, "speakers", table)
    if not listed.groups:
        raise InputError(f"{listed.name} is empty; there is nobody to enrol")
    return ArrayTable(dict(enrolled_rows(stored, table, listed.groups)), "models", stored.fingerprint)


def score_trials(
    backend: ModelLike,
    models: TableLike,
    tests: TableLike,
    trials: TrialsLike,
    cohort: ModelLike | None = None,
    enroll_data: Path | str | None = None,
    test_data: Path | str | None = None,
) -> Floats:
    """A score for each trial. The data directories give the channels and genders by which a cohort is matched."""
    stored, listed = as_stored(backend, "backend", *BACKENDS, mapped=True), as_trials(trials)
    normaliser = None if cohort is None else cohort_of(as_stored(cohort, "cohort", Cohort, mapped=True), stored).model
    if not len(listed):
        return np.empty(0, np.float32)
    enrolled = model_sides(as_path(enroll_data, "enroll_data"), listed.models)
    tested = test_sides(as_path(test_data, "test_data"), listed.tests)
    tables = as_table(models, "models"), as_table(tests, "tests")
    return as_floats(score_tables(stored, normaliser, *tables, listed, enrolled, tested), "the result")


def _extract(stored: Stored[Any], table: Table, name: str) -> Table:
    table.check_reader(stored)
    results = dict(extracted(stored.model, all_checked(stored, table.name, progress(table.records()))))
    if not results:
        raise InputError(f"{table.name} is empty; give one or more recordings")
    return ArrayTable(results, name, stored.fingerprint)
