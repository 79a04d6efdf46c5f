"""A loaded system: the recipe's own models, applied to recordings."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from sre.arrays import Floats, Ints
from sre.conditions import Sides, on_route
from sre.errors import InputError
from sre.io.models import load_model
from sre.models.gmm.soft import SoftGmm
from sre.scoring.cohort import Cohort, Moments
from sre.scoring.development import Evidence
from sre.scoring.fusion import Fusion
from sre.scoring.scorer import Scorer
from sre.system.demo_voices import MOST_MISFIT, demo_misfit
from sre.system.front_end import FrontEnd, extract_features
from sre.system.kinds import BACKENDS, EXTRACTORS
from sre.system.manifest import MANIFEST, Branch, Manifest, model_path, read_manifest
from sre.system.store import Speaker
from sre.vad.gate import Gated


@dataclass(frozen=True)
class Heard:
    """A speaker's side of a recording at 8 kHz, and what is known of it."""

    samples: Floats
    other: Floats | None
    gated: Gated
    channel: str
    gender: str


@dataclass(frozen=True)
class Analysed:
    """A recording, as each branch's back end reads it."""

    inputs: tuple[Floats, ...]
    seconds: float
    is_demo_voice: bool
    has_backing: bool
    channel: str
    gender: str


class System:
    def __init__(self, manifest: Manifest, paths: Mapping[str, Path], fingerprint: str = "") -> None:
        """`paths` has the file of each model that the manifest names."""
        self.manifest, self.fingerprint = manifest, fingerprint
        names = sorted(manifest.fingerprints)
        self._models = dict(zip(names, ThreadPoolExecutor().map(_load, [paths[name] for name in names], names)))

    @classmethod
    def open(cls, directory: Path) -> Self:
        stored = read_manifest(directory)
        paths = {name: model_path(directory, name) for name in stored.model.fingerprints}
        return cls(stored.model, paths, stored.fingerprint)

    @cached_property
    def fusion(self) -> Fusion:
        fusion: Fusion = self._models[self.manifest.fusion]
        return fusion if fusion.short_speech else replace(fusion, short_speech=fusion.assumed_short_speech())

    @cached_property
    def knows_only_demo_voices(self) -> bool:
        if self.manifest.demo_voices is not None:
            return self.manifest.demo_voices
        firsts = {b.extractors[0]: self._models[b.front_end] for b in self.manifest.branches if b.extractors}
        soft = [name for name in firsts if isinstance(self._models[name], SoftGmm)]
        return bool(soft) and demo_misfit([firsts[n] for n in soft], [self._models[n] for n in soft]) < MOST_MISFIT

    def analyse(self, recordings: Sequence[Heard]) -> list[Analysed]:
        timing, branches = self.manifest.timing_front_end, self.manifest.branches
        names = sorted({timing, *(branch.front_end for branch in branches)})
        front_ends = [self._models[name] for name in names]
        features = [extract_features(front_ends, r.samples, r.other, r.channel, r.gated) for r in recordings]
        results: dict[str, Any] = dict(zip(names, zip(*features)))
        inputs = []
        for branch in branches:
            latest = results[branch.front_end]
            for name in branch.extractors:
                if name not in results:
                    results[name] = self._models[name].extract(latest)
                latest = results[name]
            inputs.append(latest)
        # A front end without a detector would take any sound for speech.
        seconds = [
            len(frames) * self._models[timing].frame_seconds * bool(r.gated.passed.any())
            for r, frames in zip(recordings, results[timing])
        ]
        return [
            Analysed(own, round(length, 4), r.gated.is_demo_voice, r.gated.has_backing, r.channel, r.gender)
            for own, length, r in zip(zip(*inputs), seconds, recordings)
        ]

    def enroll(self, speakers: Mapping[str, Sequence[Analysed]]) -> list[Speaker]:
        """A speaker's channel and gender are those of the first recording."""
        groups = list(speakers.values())
        sides = _sides([group[0] for group in groups])
        rows, moments = [], []
        for number, branch in enumerate(self.manifest.branches):
            inputs = [[recording.inputs[number] for recording in group] for group in groups]
            rows.append(self._models[branch.backend].enroll(inputs).astype(np.float32))
            moments.append(self._scorer(branch, rows[-1], sides).moments)
        return [
            Speaker(
                name,
                group[0].channel,
                group[0].gender,
                sum(recording.seconds for recording in group),
                tuple(each[index] for each in rows),
                tuple(each and Moments(each.mean[[index]], each.deviation[[index]]) for each in moments),
                all(recording.is_demo_voice for recording in group),
                any(recording.has_backing for recording in group),
            )
            for index, (name, group) in enumerate(speakers.items())
        ]

    def score(self, speakers: Sequence[Speaker], test: Analysed) -> Floats:
        """Each speaker's log-likelihood ratio."""
        everyone = np.arange(len(speakers))
        return self.fusion.llrs(self.evidence(speakers, [test], everyone, np.zeros_like(everyone)))

    def lowest_without_a_stretch(self, speaker: Speaker, test: Heard) -> float:
        """The lowest ratio with a quarter of the test left out. The quarters overlap, so one holds any eighth whole."""
        rest = self.analyse([replace(test, gated=test.gated.leaving_out(n / 8, (n + 2) / 8)) for n in range(7)])
        each = np.arange(len(rest))
        return float(self.fusion.llrs(self.evidence([speaker], rest, np.zeros_like(each), each)).min())

    def evidence(
        self, speakers: Sequence[Speaker], tests: Sequence[Analysed], speaker_index: Ints, test_index: Ints
    ) -> Evidence:
        """What the fusion reads, for each pair of indices."""
        speaker_sides, test_sides = _sides(speakers), _sides(tests)
        trial_sides = speaker_sides.take(speaker_index), test_sides.take(test_index)
        scores = np.full((len(speaker_index), len(self.fusion.systems)), np.nan)
        for number, branch in enumerate(self.manifest.branches):
            column = scores[:, self.fusion.systems.index(branch.subsystem)]
            chosen = np.flatnonzero(np.isnan(column) & on_route(branch.route, *trial_sides))
            if len(chosen):
                rows = np.array([speaker.rows[number] for speaker in speakers])
                scorer = self._scorer(branch, rows, speaker_sides, Moments.join([s.moments[number] for s in speakers]))
                inputs = [test.inputs[number] for test in tests]
                column[chosen] = scorer.score(inputs, test_sides, speaker_index[chosen], test_index[chosen])
        seconds = np.column_stack([_seconds(speakers)[speaker_index], _seconds(tests)[test_index]])
        scores[~seconds.all(axis=1)] = 0
        return Evidence(scores, *trial_sides, seconds)

    def _scorer(self, branch: Branch, rows: Floats, sides: Sides, moments: Moments | None = None) -> Scorer:
        cohort = self._models[branch.cohort] if branch.cohort else None
        return Scorer(self._models[branch.backend], rows, sides, cohort, moments)


def _sides(items: Sequence[Speaker | Analysed]) -> Sides:
    return Sides.named([item.channel for item in items], [item.gender for item in items])


def _seconds(items: Sequence[Speaker | Analysed]) -> Floats:
    return np.array([item.seconds for item in items])


def _load(path: Path, fingerprint: str) -> Any:
    stored = load_model(path, FrontEnd, Cohort, Fusion, *EXTRACTORS, *BACKENDS)
    if stored.fingerprint != fingerprint:
        raise InputError(f"{stored.path} is not the model that {MANIFEST} names; copy the whole system again")
    return stored.model
