"""NIST SRE 2010 submission records."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from sre.arrays import Floats
from sre.errors import InputError, first_few
from sre.io.datadir import read_data_dir, read_file_labels
from sre.io.streams import Name
from sre.io.trials import Trials, format_scores, write_list


def model_fields(enroll_dir: Path, models: list[str]) -> list[str]:
    """`sex model` for each model."""
    fields = {u.speaker: f"{u.gender} {u.speaker}" for u in read_data_dir(enroll_dir) if u.gender}
    return _look_up(models, fields, enroll_dir / "spk2gender")


def segment_fields(test_dir: Path, tests: list[str]) -> list[str]:
    """`stem side` for each test."""
    utterances, stems = read_data_dir(test_dir), read_file_labels(test_dir)
    fields = {
        u.key: f"{stems[u.recording]} {'ab'[u.side]}" for u in utterances if u.recording in stems and u.side in (0, 1)
    }
    return _look_up(tests, fields, test_dir / "reco2file_and_channel")


def write_submission(name: Name, task: str, records: Trials, scores: Floats, threshold: float) -> None:
    """The ids of `records` are the model and segment fields, and `task` is `train-type test-type`."""
    import pyarrow as pa

    def decisions_and_scores(part: slice) -> list[pa.Array]:
        return [pa.array(["f", "t"]).take((scores[part] >= threshold).astype(np.int8)), format_scores(scores[part])]

    write_list(name, replace(records, models=[f"{task} {model}" for model in records.models]), decisions_and_scores)


def _look_up(ids: list[str], fields: dict[str, str], path: Path) -> list[str]:
    if missing := [name for name in ids if name not in fields]:
        raise InputError(f"{path}: no entry for {len(missing)} ids of the trials ({first_few(missing)}); add them")
    return [fields[name] for name in ids]
