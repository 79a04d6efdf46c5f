"""Keeps a back end's enrolled models apart from its inputs: by a table's fingerprint, or else by its content."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import numpy as np

from sre.arrays import Floats
from sre.errors import InputError
from sre.io.fingerprints import table_fingerprint
from sre.io.models import Stored
from sre.models.backends.cosine import Cosine
from sre.models.backends.gmm_ubm import GmmUbm
from sre.models.transforms.chain import has_speech
from sre.models.transforms.unit_vectors import match_only_when_transformed

SAMPLE_RECORDS = 512


def not_enrolled(backend: Stored[Any], rspecifier: str, cause: str) -> InputError:
    return InputError(
        f"{rspecifier} does not hold models enrolled with {backend.path}: {cause}; enrol the speakers with "
        f"sre-enroll-models {backend.path} <spk2utt> <input-rspecifier> <models-wspecifier>"
    )


def is_marked_as_models(backend: Stored[Any], rspecifier: str) -> bool:
    """False without a fingerprint. Any other than the back end's own is an error."""
    found = table_fingerprint(rspecifier)
    if found and found != backend.fingerprint:
        made_by = "the back end's input" if found == backend.built_on else "another front end or model"
        raise not_enrolled(backend, rspecifier, f"its fingerprint is that of {made_by}")
    return bool(found)


def is_marked_as_inputs(backend: Stored[Any], rspecifier: str) -> bool:
    """False if the table or the back end's training data had no fingerprint. A mismatch is an error."""
    found = table_fingerprint(rspecifier)
    if found == backend.fingerprint:
        raise _enrolled_already(backend, rspecifier, "by its fingerprint")
    backend.check_input(rspecifier)
    return bool(found and backend.built_on)


def require_models(backend: Stored[Any], rspecifier: str, models: Floats, tests: Sequence[Floats]) -> None:
    """Judge a table by its content, and by how that compares with some tests."""
    model, rows = backend.model, models[has_speech(models)]
    if models.shape[1] != (size := _row_size(model)):
        raise not_enrolled(backend, rspecifier, f"its vectors have {models.shape[1]} dimensions, not {size}")
    if not len(rows):
        return
    if model.looks_enrolled(rows) is False:
        raise not_enrolled(backend, rspecifier, "enrolment does not give such vectors")
    could_be_inputs = isinstance(model, Cosine) and model.input_shape == (size,)
    if could_be_inputs and match_only_when_transformed(model.transform, rows[:SAMPLE_RECORDS], np.array(tests)):
        raise not_enrolled(backend, rspecifier, "its vectors are of one kind with the tests, which are never enrolled")


def require_inputs(backend: Stored[Any], rspecifier: str, records: Iterable[Floats]) -> None:
    """Judge a table by its first records."""
    model, size, vectors = backend.model, _row_size(backend.model), []
    for record in islice(records, SAMPLE_RECORDS):
        if record.shape != (size,):
            return
        if record.any():
            vectors.append(record)
    if vectors:
        verdict = model.looks_enrolled(np.array(vectors))
        if verdict or (verdict is None and getattr(model, "input_shape", None) != (size,)):
            raise _enrolled_already(backend, rspecifier, "by the look of its vectors")


def _enrolled_already(backend: Stored[Any], rspecifier: str, evidence: str) -> InputError:
    return InputError(
        f"{rspecifier} holds enrolled models, {evidence}; tests and enrolment recordings must be what {backend.path} "
        "was trained on: features, statistics or vectors that were not enrolled or otherwise changed"
    )


def _row_size(model: Any) -> int:
    if isinstance(model, GmmUbm):
        return model.row_dim
    return int(model.embed([np.zeros(model.input_shape, np.float32)]).shape[1])
