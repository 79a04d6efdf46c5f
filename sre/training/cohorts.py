"""Builds a normalisation cohort from training recordings."""

import os
from pathlib import Path
from typing import Annotated

import numpy as np

from sre.declarations import takes_options
from sre.errors import InputError, parameter
from sre.io.datadir import Utterance, by_speaker, read_data_dir
from sre.io.models import Stored
from sre.io.sides import sides_of
from sre.io.table_sources import Table, TableLike, as_table
from sre.models.protocols import LinearBackend
from sre.models.transforms.chain import has_speech
from sre.scoring.cohort import Cohort, Members, Method
from sre.system.kinds import BACKENDS
from sre.system.table_batches import grouped_inputs
from sre.training.arguments import is_path, name_of, require_positive
from sre.training.speaker_lists import SpeakersLike, as_speakers
from sre.training.subsets import spread_over_speakers
from sre.training.trained import ModelLike, Trained, as_stored

LEAST_MEMBERS = 3


@takes_options
def make_cohort(
    backend: ModelLike,
    inputs: TableLike,
    speakers: SpeakersLike,
    *,
    method: Annotated[Method, "zt is Z-norm and then T-norm; s is the mean of the two"] = "t",
    znorm_data: Annotated[Path | SpeakersLike | None, "Data directory of the impostor tests"] = None,
    size: Annotated[int, "Use at most this many recordings of each list, spread over the speakers"] = 500,
    top: Annotated[int, "Use only each side's highest scores, this many (adaptive); 0 uses all"] = 0,
) -> Trained[Cohort]:
    """The cohort with which `score_trials` normalises. A data directory as `speakers` adds channels and genders."""
    require_positive(size=size)
    if top < 0 or top == 1:
        raise InputError(f"{parameter('top', top)}: expected 0, or at least 2")
    stored = as_stored(backend, "backend", *(kind for kind in BACKENDS if kind.takes_cohort), mapped=True)
    table = as_table(inputs, "inputs")
    table.check_reader(stored)
    t_list = speakers, "speakers"
    z_list = t_list if znorm_data is None else (znorm_data, "znorm_data")
    symmetric = method == "s" and stored.model.is_symmetric and znorm_data is None
    models, model_owners = (None, []) if method == "z" else _members(stored, table, *t_list, size, as_models=True)
    needs_impostors = method != "t" and not symmetric
    impostors, owners = _members(stored, table, *z_list, size, as_models=False) if needs_impostors else (None, [])
    same_speaker = np.array(model_owners, str)[:, None] == np.array(owners, str)
    return Trained(Cohort(method, top, models, impostors).with_inner_moments(same_speaker), stored.fingerprint)


def _members(
    backend: Stored[LinearBackend], table: Table, listed: SpeakersLike, name: str, size: int, as_models: bool
) -> tuple[Members, list[str]]:
    """Up to `size` recordings, each as a model or as a test; and whose they are."""
    utterances = {utterance.key: utterance for utterance in _utterances(listed, name, table)}
    chosen = spread_over_speakers(by_speaker({key: u.speaker for key, u in utterances.items()}), size)
    singles = {key: [key] for keys in chosen.values() for key in keys}
    rows = np.empty((0, 0), np.float32)
    kept: list[Utterance] = []
    for keys, inputs in grouped_inputs(backend, table, singles):
        if as_models:
            batch = backend.model.enroll_cohort(inputs, [utterances[key].speaker for key in keys])
        else:
            batch = backend.model.embed([group[0] for group in inputs])
        if not rows.size:
            rows = np.empty((len(singles), batch.shape[1]), np.float32)
        speech = has_speech(batch)
        rows[len(kept) : len(kept) + speech.sum()] = batch[speech]
        kept += [utterances[key] for key, spoken in zip(keys, speech) if spoken]
    if len(kept) < LEAST_MEMBERS:
        raise InputError(
            f"{name_of(listed, name)}: a cohort needs {LEAST_MEMBERS} recordings with speech; there are {len(kept)}"
        )
    return Members(rows[: len(kept)], sides_of([[u] for u in kept])), [u.speaker for u in kept]


def _utterances(listed: SpeakersLike, name: str, table: Table) -> list[Utterance]:
    if is_path(listed) and not os.path.isfile(listed):
        return read_data_dir(listed)
    return [Utterance(key, speaker, key, "") for key, speaker in as_speakers(listed, name, table).utt2spk.items()]
