"""A loaded `system/` directory: the recipe's own models, applied to one recording at a time."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sre.arrays import Floats
from sre.conditions import Sides, on_route
from sre.errors import InputError
from sre.io.models import load_model
from sre.pipeline.front_end import FrontEnd, extract_features
from sre.pipeline.kinds import BACKENDS, EXTRACTORS
from sre.scoring.cohort import Cohort, Moments
from sre.scoring.fusion import Fusion
from sre.scoring.scorer import Scorer
from sre.system.manifest import MANIFEST, Branch, Manifest, model_path
from sre.system.store import Speaker


@dataclass(frozen=True)
class Analysed:
    """A recording, as each branch's back end reads it."""

    inputs: tuple[Floats, ...]
    seconds: float


class System:
    def __init__(self, directory: Path) -> None:
        if not (directory / MANIFEST).is_file():
            raise InputError(f"{directory} has no {MANIFEST}; give the system/ directory that a recipe wrote")
        stored = load_model(directory / MANIFEST, Manifest)
        self.fingerprint, self.manifest = stored.fingerprint, stored.model
        names = sorted(self.manifest.fingerprints)
        self._models = dict(zip(names, ThreadPoolExecutor().map(partial(_load, directory), names)))

    def analyse(self, samples: Floats, other: Floats | None, channel: str) -> Analysed:
        timing, branches = self.manifest.timing_front_end, self.manifest.branches
        names = sorted({timing, *(branch.front_end for branch in branches)})
        results = dict(zip(names, extract_features([self._models[name] for name in names], samples, other, channel)))
        inputs = []
        for branch in branches:
            latest = results[branch.front_end]
            for name in branch.extractors:
                if name not in results:
                    results[name] = self._models[name].extract([latest])[0]
                latest = results[name]
            inputs.append(latest)
        return Analysed(tuple(inputs), len(results[timing]) * self._models[timing].frame_seconds)

    def enroll(self, name: str, recordings: Sequence[Analysed], channel: str, gender: str) -> Speaker:
        rows, moments = [], []
        for number, branch in enumerate(self.manifest.branches):
            model = self._models[branch.backend].enroll([[recording.inputs[number] for recording in recordings]])
            rows.append(model[0].astype(np.float32))
            moments.append(self._scorer(branch, rows[-1][None], Sides.named([channel], [gender])).moments)
        seconds = sum(recording.seconds for recording in recordings)
        return Speaker(name, channel, gender, seconds, tuple(rows), tuple(moments))

    def score(self, speakers: Sequence[Speaker], test: Analysed, channel: str, gender: str) -> Floats:
        """Each speaker's log-likelihood ratio."""
        fusion: Fusion = self._models[self.manifest.fusion]
        models = Sides.named([speaker.channel for speaker in speakers], [speaker.gender for speaker in speakers])
        tests = Sides.named([channel] * len(speakers), [gender] * len(speakers))
        scores = np.full((len(speakers), len(fusion.systems)), np.nan)
        for number, branch in enumerate(self.manifest.branches):
            column = scores[:, fusion.systems.index(branch.subsystem)]
            chosen = np.flatnonzero(np.isnan(column) & on_route(branch.route, models, tests))
            if len(chosen):
                rows = np.array([speaker.rows[number] for speaker in speakers])
                scorer = self._scorer(branch, rows, models, Moments.join([s.moments[number] for s in speakers]))
                column[chosen] = scorer.score([test.inputs[number]], tests.take([0]), chosen, np.zeros_like(chosen))
        return fusion.fuse(scores, models, tests, np.array([speaker.seconds for speaker in speakers]), test.seconds)

    def _scorer(self, branch: Branch, rows: Floats, sides: Sides, moments: Moments | None = None) -> Scorer:
        cohort = self._models[branch.cohort] if branch.cohort else None
        return Scorer(self._models[branch.backend], rows, sides, cohort, moments)


def _load(directory: Path, fingerprint: str) -> Any:
    stored = load_model(model_path(directory, fingerprint), FrontEnd, Cohort, Fusion, *EXTRACTORS, *BACKENDS)
    if stored.fingerprint != fingerprint:
        raise InputError(f"{stored.path} is not the model that {MANIFEST} names; copy the whole system again")
    return stored.model
