"""Enrolment, verification and open-set identification, from files or arrays."""

import logging
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from sre.conditions import CHANNELS, GENDERS
from sre.errors import InputError
from sre.evaluation.operating_points import SRE08, OperatingPoint
from sre.io.audio import Audio, read_audio, resample
from sre.io.utterances import pick_side
from sre.system.store import SpeakerStore, clean_name
from sre.vad.level import RATE

if TYPE_CHECKING:
    from sre.system.system import Analysed

log = logging.getLogger(__name__)

Channel = Literal["", "landline", "cellular", "tel", "mic", "interview"]
Gender = Literal["", "m", "f"]
Side = Literal["A", "B"]
Recording = str | os.PathLike[str] | tuple[NDArray[Any], int]  # A file, or (samples, rate) as soundfile.read gives.

EVEN_ODDS = OperatingPoint(c_miss=1, c_fa=1, p_target=0.5)
_FULL_SCALE = 32768
_MOST_CHANNELS = 64


@dataclass(frozen=True)
class Verdict:
    speaker: str
    llr: float  # Natural log of p(audio | this speaker) / p(audio | somebody else); 0 if there was no speech.
    accept: bool
    threshold: float
    speech_seconds: float


@dataclass(frozen=True)
class Identity:
    speaker: str | None  # None is "unknown".
    llr: float  # The best speaker's.
    threshold: float
    speech_seconds: float
    llrs: dict[str, float]  # Every enrolled speaker's, best first.


class Recogniser:
    """A system together with a directory of speakers, which the first enrolment creates."""

    def __init__(self, system: str | os.PathLike[str], speakers: str | os.PathLike[str]) -> None:
        from sre.system.system import System  # It imports every kind of model, which would slow --help.

        self._system = System(Path(system))
        self._store = SpeakerStore(Path(speakers), self._system.fingerprint)

    def speakers(self) -> list[str]:
        return [speaker.name for speaker in self._store.everyone()]

    def enroll(
        self,
        name: str,
        *recordings: Recording,
        channel: Channel = "",
        gender: Gender = "",
        side: Side = "A",
        replace: bool = False,
    ) -> float:
        """Store a speaker made from all these recordings, and return their seconds of speech."""
        name = clean_name(name)
        analysed = [self._analyse(recording, channel, gender, side) for recording in recordings]
        silent = [_label(recording) for recording, result in zip(recordings, analysed) if not result.seconds]
        if silent or not recordings:
            raise InputError(f"{', '.join(silent) or 'no recording'}: no speech to enrol '{name}' from")
        speaker = self._system.enroll(name, analysed, channel, gender)
        self._store.add(speaker, replace)
        return speaker.seconds

    def remove(self, name: str) -> None:
        self._store.remove(clean_name(name))

    def verify(
        self,
        name: str,
        recording: Recording,
        *,
        channel: Channel = "",
        gender: Gender = "",
        side: Side = "A",
        point: OperatingPoint = SRE08,
    ) -> Verdict:
        """Is this that speaker? Accepts when that has the lower expected cost; never without speech."""
        speaker = self._store.get(clean_name(name))
        test = self._analyse(recording, channel, gender, side)
        llr = float(self._system.score([speaker], test, channel, gender)[0])
        return Verdict(speaker.name, llr, test.seconds > 0 and llr >= point.threshold, point.threshold, test.seconds)

    def identify(
        self,
        recording: Recording,
        *,
        channel: Channel = "",
        gender: Gender = "",
        side: Side = "A",
        point: OperatingPoint = EVEN_ODDS,
    ) -> Identity:
        """Who is this? The point's prior is that of any enrolled speaker, and is shared equally among them."""
        speakers = self._store.everyone()
        if not speakers:
            raise InputError(f"{self._store.directory}: nobody is enrolled; use sre-enroll")
        test = self._analyse(recording, channel, gender, side)
        scores = self._system.score(speakers, test, channel, gender)
        llrs = {speakers[index].name: float(scores[index]) for index in np.argsort(-scores, kind="stable")}
        best, threshold = next(iter(llrs)), point.threshold + math.log(len(speakers))
        known = test.seconds > 0 and llrs[best] >= threshold
        return Identity(best if known else None, llrs[best], threshold, test.seconds, llrs)

    def _analyse(self, recording: Recording, channel: str, gender: str, side: str) -> "Analysed":
        for what, value, choices in [("channel", channel, CHANNELS), ("gender", gender, GENDERS), ("side", side, "AB")]:
            if value not in tuple(choices):
                raise InputError(f"unknown {what} {value!r}; use {', '.join(filter(None, choices))}")
        if isinstance(recording, str | os.PathLike):
            audio = read_audio(Path(recording), RATE)  # As a Path, it is never run as a command.
        else:
            audio = resample(_as_audio(recording), RATE)
        analysed = self._system.analyse(*pick_side(audio.samples, "AB".index(side)), channel)
        if not analysed.seconds:
            log.warning("%s: no speech", _label(recording))
        return analysed


def _label(recording: Recording) -> str:
    return os.fspath(recording) if isinstance(recording, str | os.PathLike) else "an array"


def _as_audio(recording: Sequence[Any]) -> Audio:
    """Floats have full scale 1, and integers that of their type."""
    if (
        not isinstance(recording, tuple)
        or len(recording) != 2
        or not isinstance(recording[1], int | float | np.integer)
    ):
        raise InputError("a recording is a path, or a pair (samples, rate)")
    samples, rate = np.asarray(recording[0]), recording[1]
    samples = samples[:, None] if samples.ndim == 1 else samples
    if samples.ndim != 2 or not 1 <= samples.shape[1] <= _MOST_CHANNELS or samples.dtype.kind not in "if":
        raise InputError(
            f"samples of shape {samples.shape} and type {samples.dtype}; give [frames] or [frames, channels]"
        )
    if not 1000 <= rate <= 768000 or not np.isfinite(samples).all():
        raise InputError(f"the samples must be finite, and the rate ({rate}) from 1,000 to 768,000 Hz")
    scale = _FULL_SCALE / (np.iinfo(samples.dtype).max + 1 if samples.dtype.kind == "i" else 1)
    return Audio(np.ascontiguousarray(samples.T * scale, np.float32), int(rate))
