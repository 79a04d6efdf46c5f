"""From 8 kHz audio to the features of its speech. The recipes and the deployed system both use this."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import ClassVar

import numpy as np

from sre.arrays import Floats, Mask
from sre.errors import InputError, parameter
from sre.features.cepstra import CepstraRequest, compute_together
from sre.features.chain import FeatureOptions, finish_features
from sre.features.pitch import pitch_features
from sre.io.models import load_model
from sre.vad import EnergyGmms, SpeechDetector, VadOptions, flags_at
from sre.vad.gate import Gated, gate, ungated
from sre.vad.level import RATE

NO_VAD = VadOptions(vad="none")


@dataclass(frozen=True)
class FrontEnd:
    kind: ClassVar[str] = "front_end"

    features: FeatureOptions
    vad: VadOptions
    gmms: EnergyGmms | None = None

    def __post_init__(self) -> None:
        rate = self.features.cepstra.framing.sample_frequency
        if rate != RATE:
            raise InputError(
                f"speech is detected at {RATE} Hz, not at {rate:g} Hz; set {parameter('sample_frequency', RATE)}"
            )

    @property
    def dim(self) -> int:
        return self.features.dim

    @property
    def frame_seconds(self) -> float:
        """The time from one frame to the next."""
        return self.features.cepstra.framing.shift / RATE

    @cached_property
    def detector_model(self) -> Hashable:
        """Equal for front ends whose energy GMMs are."""
        return self.gmms and np.array([self.gmms.weights, self.gmms.means, self.gmms.variances]).tobytes()


def make_front_end(features: FeatureOptions, vad: VadOptions, vad_model: Path | None) -> FrontEnd:
    """The VAD model joins the front end, and so its fingerprint, only if a detector needs it."""
    if not vad.needs_gmms:
        return FrontEnd(features, vad)
    if vad_model is None:
        raise InputError(
            f"the gmm detector needs {parameter('vad_model')}; train one with sre-train-vad, "
            f"or use {parameter('vad', 'energy')}"
        )
    return FrontEnd(features, vad, load_model(vad_model, EnergyGmms).model)


def extract_features(
    front_ends: Sequence[FrontEnd], samples: Floats, other: Floats | None, channel: str, gated: Gated | None = None
) -> list[Floats]:
    """Each front end's speech frames, for samples at 8 kHz on the int16 scale. `other` is the other side, if any.

    `gated` is what the gate makes of them, if that is known already. A front end without a detector has no gate.
    """
    results: dict[int, Floats] = {}
    for detects in {front_end.vad.detects(channel) for front_end in front_ends}:
        alike = {number: each for number, each in enumerate(front_ends) if each.vad.detects(channel) == detects}
        heard = (gated or gate(samples, other)) if detects else ungated(samples, other)
        results.update(zip(alike, _speech_frames(list(alike.values()), heard, channel)))
    return [results[number] for number in range(len(front_ends))]


def _speech_frames(front_ends: Sequence[FrontEnd], heard: Gated, channel: str) -> list[Floats]:
    samples = heard.samples
    detector = SpeechDetector(samples, heard.other, channel)
    decisions: dict[Hashable, Mask] = {}
    requests = {}
    for number, front_end in enumerate(front_ends):
        key = front_end.vad.deciding(channel), front_end.detector_model
        if key not in decisions:
            decisions[key] = detector.detect(front_end.vad, front_end.gmms)
        if decisions[key].any():
            analysis, options = front_end.features.analysis, front_end.features.cepstra
            centres = options.framing.centres(options.framing.count(len(samples)))
            requests[number] = CepstraRequest(analysis, options, flags_at(decisions[key], centres))
    pitch_for = cache(partial(pitch_features, samples))
    results: list[Floats] = [np.empty((0, front_end.dim), np.float32) for front_end in front_ends]
    cepstra = compute_together(samples, list(requests.values()))
    for number, request in requests.items():  # Popping frees each: a long recording's are large.
        results[number] = finish_features(cepstra.pop(0), pitch_for, request.speech, front_ends[number].features)
    return results
