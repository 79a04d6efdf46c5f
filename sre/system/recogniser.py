"""Enrolment, verification and open-set identification, from files or arrays."""

import logging
import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from numpy.typing import NDArray

from sre.conditions import CHANNELS, GENDERS
from sre.errors import InputError
from sre.evaluation.operating_points import SRE08, OperatingPoint
from sre.io.audio import read_audio, resample
from sre.io.utterances import pick_side
from sre.system.manifest import EARLIER, MANIFEST
from sre.system.names import clean_name
from sre.system.samples import as_audio
from sre.system.store import Speaker, SpeakerStore, first_header
from sre.vad.gate import gate
from sre.vad.level import RATE
from sre.vad.stereo import speakers_channel

if TYPE_CHECKING:
    from sre.system.system import Analysed, Heard

log = logging.getLogger(__name__)

Channel = Literal["", "landline", "cellular", "tel", "mic", "interview"]
Gender = Literal["", "m", "f"]
Side = Literal["", "A", "B"]
Decision = Literal["accept", "reject", "undecided"]
Recording = str | os.PathLike[str] | tuple[NDArray[Any], int]  # A file, or (samples, rate) as soundfile.read gives.

EVEN_ODDS = OperatingPoint(c_miss=1, c_fa=1, p_target=0.5)
LEAST_ENROLMENT_SECONDS = 1.5
LEAST_TEST_SECONDS = 1.0
MOST_FROM_A_STRETCH = 4.0  # Of the ratio. In clean dev trials near the threshold, no quarter of a test adds over 3.
LEAST_DIVISIBLE_SECONDS = 5.0

_ONLY_DEMO_VOICES = (
    "this system was trained on the demo's synthetic voices, and {} is not one of them; "
    "train a system on real speech, with run.sh --corpus folder or --corpus librispeech"
)
_BOTH_BACKED = (
    "music or the like goes on beneath the speech, here and in the enrolment of {}, and may be what matches; "
    "enrol from a quiet recording"
)
_ONE_STRETCH = (
    "the match with {} rests on one short stretch, such as a sound that both recordings share; "
    "without it the llr is {:.2f}"
)


@dataclass(frozen=True)
class Verdict:
    speaker: str
    llr: float  # Natural log of p(audio | this speaker) / p(audio | somebody else); 0 if there is no evidence.
    accept: bool
    threshold: float
    speech_seconds: float
    decision: Decision
    reason: str


@dataclass(frozen=True)
class Identity:
    speaker: str | None  # None unless the decision is to accept.
    llr: float  # The best speaker's.
    threshold: float
    speech_seconds: float
    llrs: dict[str, float]  # Every enrolled speaker's, best first.
    decision: Decision
    reason: str


class _Trial(NamedTuple):
    speaker: Speaker
    llr: float
    doubt: str  # Why it cannot be decided, if it cannot.


class Recogniser:
    """A system together with a directory of speakers, which the first enrolment creates."""

    def __init__(self, system: str | os.PathLike[str], speakers: str | os.PathLike[str]) -> None:
        from sre.system.system import System  # It imports every kind of model, which would slow --help.

        self._system = System.open(_system_of(Path(speakers), Path(system)))
        self._store = SpeakerStore(Path(speakers), self._system.fingerprint)

    def speakers(self) -> list[str]:
        return [speaker.name for speaker in self._store.everyone()]

    def enroll(
        self,
        name: str,
        *recordings: Recording,
        channel: Channel = "",
        gender: Gender = "",
        side: Side = "",
        replace: bool = False,
    ) -> float:
        """Store a speaker made from those of these recordings that hold speech, and return its seconds."""
        name = clean_name(name)
        analysed = [self._system.analyse([self._hear(each, channel, gender, side)])[0] for each in recordings]
        labels = [_label(recording) for recording in recordings]
        seconds = sum(result.seconds for result in analysed)
        if seconds < LEAST_ENROLMENT_SECONDS:
            raise InputError(
                f"{', '.join(labels) or 'no recording'}: {_amount(seconds)} to enrol '{name}' from; "
                f"give at least {LEAST_ENROLMENT_SECONDS:g} s of speech, and better 10 s or more"
            )
        for label, result in zip(labels, analysed):
            if not result.seconds:
                log.warning("%s: no speech, so it is skipped", label)
            elif self._is_foreign(result):
                log.warning("Tests against '%s' will be undecided: %s", name, _ONLY_DEMO_VOICES.format(label))
            elif result.has_backing:
                log.warning("%s: music or the like goes on beneath the speech; a quiet recording is better", label)
        (speaker,) = self._system.enroll({name: [result for result in analysed if result.seconds]})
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
        side: Side = "",
        point: OperatingPoint = SRE08,
    ) -> Verdict:
        """Is this that speaker? Accepts when that has the lower expected cost, unless it cannot tell."""
        speaker = self._store.get(clean_name(name))
        test, ((_, llr, doubt),) = self._weigh([speaker], self._hear(recording, channel, gender, side), point.threshold)
        decision, reason = _decide(doubt, llr >= point.threshold, speaker.name)
        return Verdict(speaker.name, llr, decision == "accept", point.threshold, test.seconds, decision, reason)

    def identify(
        self,
        recording: Recording,
        *,
        channel: Channel = "",
        gender: Gender = "",
        side: Side = "",
        point: OperatingPoint = EVEN_ODDS,
    ) -> Identity:
        """Who is this? The point's prior is that of any enrolled speaker, and is shared equally among them."""
        speakers = self._store.everyone()
        if not speakers:
            raise InputError(f"{self._store.directory}: nobody is enrolled; use sre-enroll")
        threshold = point.threshold + math.log(len(speakers))
        test, weighed = self._weigh(speakers, self._hear(recording, channel, gender, side), threshold)
        best, llr, doubt = weighed[0]
        if llr >= threshold:
            decision, reason = _decide(doubt, True, best.name)
        else:  # A stranger is somebody whom every speaker's trial rejects.
            decision, reason = _decide(next((doubt for *_, doubt in weighed if doubt), ""), False, "somebody enrolled")
        llrs = {trial.speaker.name: trial.llr for trial in weighed}
        named = best.name if decision == "accept" else None
        return Identity(named, llr, threshold, test.seconds, llrs, decision, reason)

    def _weigh(self, speakers: list[Speaker], heard: "Heard", threshold: float) -> tuple["Analysed", list[_Trial]]:
        """The test, and each speaker's trial, best first. A ratio that cannot be trusted becomes 0."""
        (test,), trials = self._system.analyse([heard]), []
        for speaker, llr in zip(speakers, self._system.score(speakers, test).tolist()):
            doubt = self._doubt(speaker, test)
            if self._is_foreign(test) or self._is_foreign(speaker):
                llr = 0.0
            elif llr > 0 and speaker.has_backing and test.has_backing:
                llr, doubt = 0.0, doubt or _BOTH_BACKED.format(speaker.name)
            trials.append(_Trial(speaker, llr, doubt))
        trials.sort(key=lambda trial: -trial.llr)
        best = trials[0]
        if best.llr >= threshold and not best.doubt and test.seconds >= LEAST_DIVISIBLE_SECONDS:
            lowest = self._system.lowest_without_a_stretch(best.speaker, heard)
            if lowest < min(threshold, best.llr - MOST_FROM_A_STRETCH):
                trials[0] = best._replace(doubt=_ONE_STRETCH.format(best.speaker.name, lowest))
        return test, trials

    def _doubt(self, speaker: Speaker, test: "Analysed") -> str:
        """Why this trial cannot be decided, if it cannot."""
        if not test.seconds:
            return "the audio holds no speech"
        if test.seconds < LEAST_TEST_SECONDS:
            return f"the audio holds too little speech ({test.seconds:.2f} s); give at least {LEAST_TEST_SECONDS:g} s"
        if self._is_foreign(test):
            return _ONLY_DEMO_VOICES.format("this audio")
        if self._is_foreign(speaker):
            return _ONLY_DEMO_VOICES.format(speaker.name)
        if speaker.seconds < LEAST_ENROLMENT_SECONDS:
            return (
                f"{speaker.name} was enrolled from too little speech ({speaker.seconds:.2f} s); enrol again with more"
            )
        return ""

    def _is_foreign(self, voice: "Speaker | Analysed") -> bool:
        return not voice.is_demo_voice and self._system.knows_only_demo_voices

    def _hear(self, recording: Recording, channel: str, gender: str, side: str) -> "Heard":
        from sre.system.system import Heard

        for what, value, choices in [("channel", channel, CHANNELS), ("gender", gender, GENDERS), ("side", side, "AB")]:
            if value not in ("", *choices):
                raise InputError(f"unknown {what} {value!r}; use {', '.join(filter(None, choices))}")
        if isinstance(recording, str | os.PathLike):
            audio = read_audio(Path(recording), RATE)  # As a Path, it is never run as a command.
        else:
            audio = resample(as_audio(recording), RATE)
        if side:
            samples, other = pick_side(audio.samples, "AB".index(side))
            gated = gate(samples, other)
        else:
            remedy = "choose one with --side A or --side B"
            number, gated = speakers_channel(audio.samples, channel == "interview", _label(recording), remedy)
            samples, other = audio.samples[number], gated.whole_other
        return Heard(samples, other, gated, channel, gender)


def _system_of(speakers: Path, system: Path) -> Path:
    """Speakers stay with the system that enrolled them, which a recipe that retrains puts aside."""
    header = first_header(speakers)
    if header is None or not (earlier := system / EARLIER / header.built_on).joinpath(MANIFEST).exists():
        return system
    log.warning(
        "%s holds a newer system than the speakers in %s were enrolled with. Their own, %s, is used; "
        "to use the newer one, enrol them in a new directory",
        *(system, speakers, earlier),
    )
    return earlier


def _decide(doubt: str, reaches_threshold: bool, who: str) -> tuple[Decision, str]:
    if doubt:
        return "undecided", doubt
    if reaches_threshold:
        return "accept", f"the evidence that this is {who} reaches the threshold"
    return "reject", f"the evidence that this is {who} falls short of the threshold"


def _amount(seconds: float) -> str:
    return f"too little speech ({seconds:.2f} s)" if seconds else "no speech"


def _label(recording: Recording) -> str:
    return os.fspath(recording) if isinstance(recording, str | os.PathLike) else "an array"
