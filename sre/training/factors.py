"""Joins lists, tables and checkpoints to factor-analysis training."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from sre.arrays import Floats
from sre.errors import InputError, parameter
from sre.io.fingerprints import table_fingerprint
from sre.io.lists import read_map
from sre.io.models import load_model, save_model
from sre.io.tables import open_table, require_keys
from sre.models.factors.plan import FactorPlan, JfaOptions, Passes, TrainingList, plan_ivectors, plan_jfa
from sre.models.factors.training import FactorTraining
from sre.progress import progress

log = logging.getLogger(__name__)

ChannelLists = Annotated[str, "[<u-utt2spk>:<rank>...]"]
Checkpoint = Annotated[Path | None, "File that holds the state after each pass; a training resumes from it"]


@dataclass(frozen=True)
class JfaSetup:
    model: JfaOptions
    passes: Passes
    d_utt2spk: Annotated[str, "Recordings that train D, best of speakers held out from V; by default V's list"] = ""

    def plan(self, stats_rspecifier: str, v_utt2spk: str, u_lists: Sequence[str]) -> "Job":
        voices = _read_list(v_utt2spk)
        channels = [_read_list(*_split_rank(text)) for text in u_lists]
        channels = [listed for listed in channels if listed.utt2spk and listed.rank]
        diagonal = _read_list(self.d_utt2spk) if self.d_utt2spk else voices
        stats = _open_stats(stats_rspecifier, [voices, *channels, diagonal])
        return Job(stats_rspecifier, stats, plan_jfa(stats, voices, channels, diagonal, self.model, self.passes))


@dataclass(frozen=True)
class IvectorSetup:
    passes: Passes
    rank: Annotated[int, "Dimension of the i-vectors"] = 200
    utt2spk: Annotated[str, "Train on only the recordings in this list"] = ""

    def __post_init__(self) -> None:
        if self.rank < 1:
            raise InputError(f"{parameter('rank')} must be at least 1")

    def plan(self, stats_rspecifier: str) -> "Job":
        lists = [_read_list(self.utt2spk, self.rank)] if self.utt2spk else []
        stats = _open_stats(stats_rspecifier, lists)
        listed = lists[0] if lists else TrainingList(stats_rspecifier, {key: key for key in stats}, self.rank)
        return Job(stats_rspecifier, stats, plan_ivectors(stats, listed, self.passes))


@dataclass(frozen=True)
class Job:
    """A training that is planned but not begun."""

    stats_rspecifier: str
    stats: Mapping[str, Floats]
    plan: FactorPlan

    def save_start(self, state_out: Path) -> None:
        save_model(state_out, FactorTraining(self.plan), table_fingerprint(self.stats_rspecifier))

    def train(self, model_out: Path, checkpoint: Path | None) -> None:
        """Run every pass in this process."""
        built_on = table_fingerprint(self.stats_rspecifier)
        start = self._resumed(checkpoint) if checkpoint and checkpoint.exists() else FactorTraining(self.plan)
        for training in progress(start.remaining_passes(self.stats), len(start.schedule) - start.passes_done):
            if checkpoint and not training.is_done:
                save_model(checkpoint, training, built_on)
        save_model(model_out, training.result(), built_on)
        if checkpoint:
            checkpoint.unlink(missing_ok=True)

    def _resumed(self, checkpoint: Path) -> FactorTraining:
        stored = load_model(checkpoint, FactorTraining)
        stored.check_input(self.stats_rspecifier)
        if not stored.model.plan.equals(self.plan):
            raise InputError(f"{checkpoint} belongs to a training with other lists or options; remove it")
        log.info("Resuming after pass %d", stored.model.passes_done)
        return stored.model


def _split_rank(text: str) -> tuple[str, int]:
    name, _, rank = text.rpartition(":")
    if not (name and rank.isdecimal()):
        raise InputError(f"'{text}' is not a list and a rank; write, for example, data/train/utt2spk:100")
    return name, int(rank)


def _read_list(name: str, rank: int = 0) -> TrainingList:
    return TrainingList(name, read_map(name), rank)


def _open_stats(rspecifier: str, lists: Sequence[TrainingList]) -> Mapping[str, Floats]:
    stats = open_table(rspecifier)
    require_keys(rspecifier, stats, {key for listed in lists for key in listed.utt2spk})
    return stats
