"""Trains V, then every block of U, then D, as a series of passes that can be shared among jobs and resumed."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import ClassVar

import numpy as np

from sre.arrays import Floats
from sre.models.factors.em import DiagonalPass, EmPass, FactorSums, Pass, StartPass, random_basis
from sre.models.factors.ivector import IvectorExtractor
from sre.models.factors.jfa import Jfa, diagonal_offsets, sum_stats
from sre.models.factors.plan import FactorPlan
from sre.models.factors.stats import StatsBatch, batch_size, batched

log = logging.getLogger(__name__)

KEPT_BYTES = 384 * 2**20
_SPEAKER_RELEVANCE = 4.0  # for the speaker means that U is trained around, where the model has no D

SpeakerGroups = Sequence[list[int]]  # positions in the plan's recordings
Work = Iterator[tuple[int, StatsBatch]]  # a batch, with the number of the matrix that it trains


@dataclass(frozen=True)
class FactorTraining:
    """The state between two passes. A matrix is absent until its first pass, which starts from a seeded basis."""

    kind: ClassVar[str] = "factor_training"

    plan: FactorPlan
    passes_done: int = 0
    voices: tuple[Floats, ...] = ()  # V or T, if there is one
    channels: tuple[Floats, ...] = ()  # the blocks of U
    diagonal: tuple[Floats, ...] = ()  # D, once it is trained

    @property
    def schedule(self) -> list[tuple[str, int]]:
        """For every pass, the field that it trains and its iteration; the passes of the start are negative."""
        plan, passes = self.plan, self.plan.passes
        iterations = range(-passes.num_start_iters, passes.num_iters)
        passes_needed = [
            *(("voices", number) for number in iterations if plan.voice_rank),
            *(("channels", number) for number in iterations if plan.channel_ranks),
            *(("diagonal", number) for number in range(passes.num_iters) if plan.diagonal_list.any()),
        ]
        return passes_needed or [("channels", -1)]  # A fixed D alone takes one empty pass.

    @property
    def is_done(self) -> bool:
        return self.passes_done == len(self.schedule)

    def result(self) -> Jfa | IvectorExtractor:
        if self.plan.for_ivectors:
            return IvectorExtractor(self.voices[0])
        return Jfa(self._joined(self.voices), self._joined(self.channels), self._diagonal())

    def accumulate(
        self, stats: Mapping[str, Floats], share: Callable[[SpeakerGroups], SpeakerGroups]
    ) -> tuple[FactorSums, ...]:
        """The sums of the next pass over a share of the speakers, for each matrix that it trains."""
        return self._sum(self._work(stats, share))

    def remaining_passes(self, stats: Mapping[str, Floats]) -> Iterator["FactorTraining"]:
        """The state after each pass in one process. A matrix's passes all see the same batches: a few are kept."""
        training = self
        for _, passes in groupby(field for field, _ in self.schedule[self.passes_done :]):
            kept: list[tuple[int, StatsBatch]] = []
            for _ in passes:
                sums = training._sum(list(kept) or _keeping(training._work(stats, list), kept))
                training = training.update(sums)
                del sums
                yield training

    def _work(self, stats: Mapping[str, Floats], share: Callable[[SpeakerGroups], SpeakerGroups]) -> Work:
        field, _ = self.schedule[self.passes_done]
        source = {"voices": self._pooled, "channels": self._session_residuals, "diagonal": self._speaker_residuals}
        return source[field](_Recordings(stats, self.plan.recordings), share)

    def _sum(self, work: Iterable[tuple[int, StatsBatch]]) -> tuple[FactorSums, ...]:
        passes = self._next_passes()
        sums = tuple(one.zeros() for one in passes)
        for number, batch in work:
            passes[number].accumulate(sums[number], batch)
        return sums

    def update(self, sums: Sequence[FactorSums]) -> "FactorTraining":
        field, iteration = self.schedule[self.passes_done]
        letter = "T" if self.plan.for_ivectors else {"voices": "V", "channels": "U", "diagonal": "D"}[field]
        gains = ", ".join(f"{moments.objective[0] / moments.occupancy.sum():.5f}" for moments in sums)
        outcome = "randomised start" if iteration < 0 else f"log-likelihood gain per frame {gains}"
        log.info("Pass %d of %d, for %s: %s", self.passes_done + 1, len(self.schedule), letter, outcome)
        trained = tuple(one.update(moments) for one, moments in zip(self._next_passes(), sums))
        matrices = {"voices": self.voices, "channels": self.channels, "diagonal": self.diagonal, field: trained}
        return FactorTraining(self.plan, self.passes_done + 1, **matrices)

    def _next_passes(self) -> list[Pass]:
        plan = self.plan
        field, iteration = self.schedule[self.passes_done]
        if field == "diagonal":
            diagonal = self._diagonal()
            assert diagonal is not None
            return [DiagonalPass(diagonal)]
        ranks = (plan.voice_rank,) if field == "voices" else plan.channel_ranks
        loadings = getattr(self, field) or [
            random_basis((plan.gaussians, plan.dim, rank), seed) for seed, rank in enumerate(ranks)
        ]
        return [EmPass(one) if iteration >= 0 else StartPass(one, plan.occupancy, iteration == -1) for one in loadings]

    def _diagonal(self) -> Floats | None:
        if self.plan.relevance is None:
            return None
        shape = self.plan.gaussians, self.plan.dim
        return self.diagonal[0] if self.diagonal else np.full(shape, self.plan.relevance**-0.5, np.float32)

    def _joined(self, blocks: Sequence[Floats]) -> Floats:
        return np.concatenate([np.empty((self.plan.gaussians, self.plan.dim, 0), np.float32), *blocks], axis=2)

    def _pool(self, stats: "_Recordings", speakers: SpeakerGroups) -> Iterator[tuple[SpeakerGroups, StatsBatch]]:
        shape = self.plan.gaussians, self.plan.dim
        for group in batched(speakers, batch_size(*shape, self.plan.voice_rank)):
            pooled = (sum_stats(stats.of(positions)) for positions in group)
            yield group, StatsBatch.stack(pooled, len(group), shape)

    def _pooled(self, stats: "_Recordings", share: Callable[[SpeakerGroups], SpeakerGroups]) -> Work:
        for _, batch in self._pool(stats, share(self.plan.speakers_in(self.plan.voice_list))):
            yield 0, batch

    def _session_residuals(self, stats: "_Recordings", share: Callable[[SpeakerGroups], SpeakerGroups]) -> Work:
        """f - N x the speaker's MAP offset. That comes from all lists, so that U learns what separates them too."""
        plan = self.plan
        diagonal = np.full((1, 1), (plan.relevance or _SPEAKER_RELEVANCE) ** -0.5, np.float32)
        wanted = np.isin(plan.speakers, plan.speakers[sum(plan.channel_lists, np.zeros(len(plan.speakers), bool))])
        for speakers, pooled in self._pool(stats, share(plan.speakers_in(wanted))):
            offsets = diagonal_offsets(diagonal, pooled)
            for number, (listed, rank) in enumerate(zip(plan.channel_lists, plan.channel_ranks)):
                members = [(row, at) for row, positions in enumerate(speakers) for at in positions if listed[at]]
                for group in batched(members, batch_size(plan.gaussians, plan.dim, rank)):
                    batch = StatsBatch.stack(stats.of([at for _, at in group]), len(group), offsets.shape[1:])
                    batch.remove(offsets[row] for row, _ in group)
                    yield number, batch

    def _speaker_residuals(self, stats: "_Recordings", share: Callable[[SpeakerGroups], SpeakerGroups]) -> Work:
        plan = self.plan
        jfa = Jfa(self._joined(self.voices), self._joined(self.channels))
        size = batch_size(plan.gaussians, plan.dim, plan.voice_rank)
        for speakers in batched(share(plan.speakers_in(plan.diagonal_list)), size):
            yield 0, jfa.explain([stats.of(positions) for positions in speakers])[1]


def _keeping(work: Work, kept: list[tuple[int, StatsBatch]]) -> Work:
    """Leaves all of the work in `kept` if it is small enough, and otherwise none."""
    size = 0
    for item in work:
        size += item[1].firsts.nbytes
        kept.append(item)
        if size > KEPT_BYTES:
            kept.clear()
        yield item


class _Recordings(Sequence[Floats]):
    """Statistics by position, read whenever they are asked for and never kept."""

    def __init__(self, stats: Mapping[str, Floats], keys: Sequence[str]) -> None:
        self.stats, self.keys = stats, keys

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, position: int) -> Floats:  # type: ignore[override]
        return self.stats[self.keys[position]]

    def of(self, positions: Sequence[int]) -> "_Recordings":
        return _Recordings(self.stats, [self.keys[position] for position in positions])


@dataclass(frozen=True)
class FactorAccumulator:
    """One job's sums for one pass."""

    kind: ClassVar[str] = "factor_accumulator"

    part: int
    parts: int
    sums: tuple[FactorSums, ...]
