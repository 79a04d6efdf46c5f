"""What a factor-analysis training is to do: which recordings train which matrix, at which rank."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Annotated, Literal

import numpy as np

from sre.arrays import Floats, Ints, Mask
from sre.errors import InputError, parameter
from sre.models.factors.stats import check_stats
from sre.models.factors.subspace import check_table_size
from sre.models.transforms.scatter import lowered

log = logging.getLogger(__name__)

MAX_PASSES = 1000


@dataclass(frozen=True)
class Passes:
    num_iters: Annotated[int, "Passes of EM for each matrix"] = 3
    num_start_iters: Annotated[int, "Passes of randomised PCA before EM, which are much cheaper"] = 2

    def __post_init__(self) -> None:
        if not (1 <= self.num_iters <= MAX_PASSES and 1 <= self.num_start_iters <= MAX_PASSES):
            raise InputError(
                f"{parameter('num_iters')} and {parameter('num_start_iters')} must lie between 1 and {MAX_PASSES}"
            )


@dataclass(frozen=True)
class JfaOptions:
    rank_v: Annotated[int, "Number of speaker factors; 0 leaves V out"] = 300
    diagonal: Annotated[Literal["none", "fixed", "trained"], "The term D: absent, set by --relevance, or trained"] = (
        "none"
    )
    relevance: Annotated[float, "D is, or starts as, 1 / sqrt(relevance), as in MAP adaptation"] = 16.0

    def __post_init__(self) -> None:
        if self.rank_v < 0 or not 1e-3 <= self.relevance <= 1e6:
            raise InputError(
                f"{parameter('rank_v')} must not be negative, and "
                f"{parameter('relevance')} must lie between 0.001 and 1000000"
            )
        if not self.rank_v and self.diagonal == "none":
            raise InputError(
                "a JFA with neither V nor D has no speaker model; "
                f"raise {parameter('rank_v')} or use {parameter('diagonal', 'fixed')}"
            )


@dataclass(frozen=True)
class TrainingList:
    name: str  # for messages
    utt2spk: Mapping[str, str]
    rank: int = 0


@dataclass(frozen=True)
class FactorPlan:
    """Recordings are sorted and all hold speech. The masks and `speakers` run parallel to them."""

    recordings: tuple[str, ...]
    speakers: Ints
    occupancy: Floats  # of each Gaussian, over all recordings
    dim: int
    voice_list: Mask
    voice_rank: int
    channel_lists: tuple[Mask, ...]
    channel_ranks: tuple[int, ...]
    diagonal_list: Mask  # none, unless D is trained
    relevance: float | None  # None without D
    passes: Passes
    for_ivectors: bool = False

    @property
    def gaussians(self) -> int:
        return len(self.occupancy)

    def equals(self, other: "FactorPlan") -> bool:
        return all(np.array_equal(getattr(self, field.name), getattr(other, field.name)) for field in fields(self))

    def speakers_in(self, chosen: Mask) -> list[list[int]]:
        """The positions of the chosen recordings, grouped by speaker."""
        groups: dict[int, list[int]] = {}
        for position in np.flatnonzero(chosen).tolist():
            groups.setdefault(self.speakers[position], []).append(position)
        return list(groups.values())


def plan_ivectors(
    stats: Mapping[str, Floats], listed: TrainingList, passes: Passes, stats_name: str = "stats"
) -> FactorPlan:
    recordings, occupancy, dim = _with_speech(stats, stats_name, [listed])
    count, gaussians = len(recordings), len(occupancy)
    rank = _possible_rank(f"T on {listed.name}", listed.rank, count, "recordings", gaussians * dim)
    check_table_size(gaussians, rank)
    everything = np.ones(count, bool)
    return FactorPlan(
        recordings, np.arange(count), occupancy, dim, everything, rank, (), (), ~everything, None, passes, True
    )


def plan_jfa(
    stats: Mapping[str, Floats],
    voices: TrainingList,
    channels: Sequence[TrainingList],
    diagonal: TrainingList,
    options: JfaOptions,
    passes: Passes,
    stats_name: str = "stats",
) -> FactorPlan:
    trains_diagonal = options.diagonal == "trained"
    lists = [voices, *channels, *[diagonal] * trains_diagonal]
    recordings, occupancy, dim = _with_speech(stats, stats_name, lists)
    gaussians = len(occupancy)
    speakers = _speaker_numbers(recordings, lists)
    sessions = np.bincount(speakers)

    def members(listed: TrainingList, needed: bool = False) -> Mask:
        chosen = np.array([key in listed.utt2spk for key in recordings])
        if needed and not chosen.any():
            raise InputError(f"{listed.name} lists no recording with speech; give a list of training recordings")
        return chosen

    voice_list = members(voices, needed=options.rank_v > 0)
    voice_count = len(np.unique(speakers[voice_list]))
    voice_rank = _possible_rank(f"V on {voices.name}", options.rank_v, voice_count, "speakers", gaussians * dim)
    blocks = []
    for listed in channels:
        # A speaker's only recording shows no channel variation, and each speaker's mean takes up one direction.
        chosen = members(listed) & (sessions[speakers] > 1)
        freedom = np.minimum(np.bincount(speakers[chosen], minlength=len(sessions)), sessions - 1).sum()
        what = "recordings beyond each speaker's first"
        if rank := _possible_rank(f"U on {listed.name}", listed.rank, int(freedom), what, gaussians * dim):
            blocks.append((chosen, rank))
    channel_ranks = tuple(rank for _, rank in blocks)
    check_table_size(gaussians, voice_rank + sum(channel_ranks))
    return FactorPlan(
        recordings,
        speakers,
        occupancy,
        dim,
        voice_list,
        voice_rank,
        tuple(chosen for chosen, _ in blocks),
        channel_ranks,
        members(diagonal, needed=trains_diagonal) & trains_diagonal,
        None if options.diagonal == "none" else options.relevance,
        passes,
    )


def _with_speech(
    stats: Mapping[str, Floats], name: str, lists: Sequence[TrainingList]
) -> tuple[tuple[str, ...], Floats, int]:
    """The listed recordings that hold speech, each Gaussian's total count, and the number of features."""
    keys = sorted({key for listed in lists for key in listed.utt2spk})
    shape: tuple[int, ...] = ()
    kept, occupancy = [], np.zeros(1)
    for key in keys:
        matrix = stats[key]
        shape = shape or matrix.shape
        check_stats(matrix, shape, f"{name}: the record {key}")
        if matrix[:, 0].any():
            kept.append(key)
            occupancy = occupancy + matrix[:, 0]
    if not kept:
        raise InputError(f"{lists[0].name} lists no recording with speech; give a list of training recordings")
    if len(kept) < len(keys):
        log.warning("Skipping %d of %d recordings, which have no speech", len(keys) - len(kept), len(keys))
    return tuple(kept), occupancy, shape[1] - 1


def _speaker_numbers(recordings: Sequence[str], lists: Sequence[TrainingList]) -> Ints:
    names: dict[str, str] = {}
    for listed in lists:
        for key, speaker in listed.utt2spk.items():
            if names.setdefault(key, speaker) != speaker:
                raise InputError(
                    f"{listed.name}, key {key}: its speaker is {speaker} here but {names[key]} in another list; "
                    "make the lists agree"
                )
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(names[key], len(numbers)) for key in recordings])


def _possible_rank(name: str, rank: int, available: int, what: str, dimensions: int) -> int:
    if dimensions < available:
        available, what = dimensions, "supervector dimensions"
    return lowered(f"the rank of {name}", rank, available, f"the number of {what}")
