"""Keeps a back end's enrolled models apart from its inputs: by a table's fingerprint, or else by its content."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from sre.arrays import Floats
from sre.errors import InputError
from sre.io.models import Stored
from sre.io.table_sources import Table
from sre.models.protocols import Backend
from sre.models.transforms.chain import has_speech

SAMPLE_RECORDS = 512


def not_enrolled(backend: Stored[Backend], table: Table, cause: str) -> InputError:
    return InputError(
        f"{table.name} does not hold models enrolled with {backend.path}: {cause}; enrol the speakers with "
        f"sre-enroll-models {backend.path} <spk2utt> <input-rspecifier> <models-wspecifier>"
    )


def is_marked_as_models(backend: Stored[Backend], table: Table) -> bool:
    """False without a fingerprint. Any other than the back end's own is an error."""
    found = table.fingerprint
    if found and found != backend.fingerprint:
        made_by = "the back end's input" if found == backend.built_on else "another front end or model"
        raise not_enrolled(backend, table, f"its fingerprint is that of {made_by}")
    return bool(found)


def is_marked_as_inputs(backend: Stored[Backend], table: Table) -> bool:
    """False if the table or the back end's training data had no fingerprint. A mismatch is an error."""
    found = table.fingerprint
    if found == backend.fingerprint:
        raise _enrolled_already(backend, table, "by its fingerprint")
    table.check_reader(backend)
    return bool(found and backend.built_on)


def require_models(backend: Stored[Backend], table: Table, models: Floats, tests: Sequence[Floats]) -> None:
    """Judge a table by its content, and by how that compares with some tests."""
    model, rows = backend.model, models[has_speech(models)]
    if models.shape[1] != (size := model.row_dim):
        raise not_enrolled(backend, table, f"its vectors have {models.shape[1]} dimensions, not {size}")
    if not len(rows):
        return
    if model.looks_enrolled(rows) is False:
        raise not_enrolled(backend, table, "enrolment does not give such vectors")
    if model.are_like_tests(rows[:SAMPLE_RECORDS], tests):
        raise not_enrolled(backend, table, "its vectors are of one kind with the tests, which are never enrolled")


def require_inputs(backend: Stored[Backend], table: Table, records: Iterable[Floats]) -> None:
    """Judge a table by its first records."""
    model, size, vectors = backend.model, backend.model.row_dim, []
    for record in islice(records, SAMPLE_RECORDS):
        if record.shape != (size,):
            return
        if record.any():
            vectors.append(record)
    if vectors:
        verdict = model.looks_enrolled(np.array(vectors))
        if verdict or (verdict is None and not model.takes.fits(vectors[0])):
            raise _enrolled_already(backend, table, "by the look of its vectors")


def _enrolled_already(backend: Stored[Backend], table: Table, evidence: str) -> InputError:
    return InputError(
        f"{table.name} holds enrolled models, {evidence}; tests and enrolment recordings must be what {backend.path} "
        "was trained on: features, statistics or vectors that were not enrolled or otherwise changed"
    )
