"""Builds a normalisation cohort from training recordings."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sre.arrays import Floats
from sre.errors import InputError
from sre.io.datadir import Utterance, by_speaker, read_data_dir
from sre.io.models import Stored
from sre.io.sides import sides_of
from sre.models.transforms.chain import has_speech
from sre.scoring.cohort import Members
from sre.training.selection import spread_over_speakers
from sre.training.training_set import grouped_inputs

LEAST_MEMBERS = 3


def read_members(
    backend: Stored[Any], rspecifier: str, table: Mapping[str, Floats], data_dir: Path, size: int, as_models: bool
) -> tuple[Members, list[str]]:
    """Up to `size` recordings, each as a model or as a test; and whose they are."""
    utterances = {utterance.key: utterance for utterance in read_data_dir(data_dir)}
    chosen = spread_over_speakers(by_speaker({key: u.speaker for key, u in utterances.items()}), size)
    singles = {key: [key] for keys in chosen.values() for key in keys}
    rows = np.empty((0, 0), np.float32)
    kept: list[Utterance] = []
    for keys, inputs in grouped_inputs(backend, rspecifier, table, singles):
        if not as_models:
            batch = backend.model.embed([group[0] for group in inputs])
        else:
            batch = backend.model.enroll_cohort(inputs, [utterances[key].speaker for key in keys])
        if not rows.size:
            rows = np.empty((len(singles), batch.shape[1]), np.float32)
        speech = has_speech(batch)
        rows[len(kept) : len(kept) + speech.sum()] = batch[speech]
        kept += [utterances[key] for key, spoken in zip(keys, speech) if spoken]
    if len(kept) < LEAST_MEMBERS:
        raise InputError(f"{data_dir}: a cohort needs {LEAST_MEMBERS} recordings with speech; there are {len(kept)}")
    return Members(rows[: len(kept)], sides_of([[u] for u in kept])), [u.speaker for u in kept]
