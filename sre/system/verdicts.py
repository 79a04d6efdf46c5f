"""What the recogniser answers, and the reasons that it gives."""

from dataclasses import dataclass
from typing import Literal

Decision = Literal["accept", "reject", "undecided"]

NO_SPEECH = "{} holds no speech"
ONLY_DEMO_VOICES = (
    "this system was trained on the demo's synthetic voices, and {} is not one of them; "
    "train a system on real speech, with run.sh --corpus folder or --corpus librispeech"
)
BOTH_BACKED = (
    "music or the like goes on beneath the speech, here and in the enrolment of {}, and may be what matches; "
    "enrol from a quiet recording"
)
ONE_STRETCH = (
    "the match with {} rests on one short stretch, such as a sound that both recordings share; "
    "without it the llr is {:.2f}"
)
BOTH_UNFAMILIAR = (
    "this audio and the enrolment of {} have a band, noise, codec or room that the system has not learnt, which may "
    "be what matches; adapt it to such audio with sre-adapt-system"
)
FAR_APART = (
    "this audio differs from the enrolment of {} in band, noise or room by more than the system has learnt to "
    "discount; enrol from such audio, or adapt the system to both kinds with sre-adapt-system"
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


def decide(doubt: str, reaches_threshold: bool, who: str) -> tuple[Decision, str]:
    if doubt:
        return "undecided", doubt
    if reaches_threshold:
        return "accept", f"the evidence that this is {who} reaches the threshold"
    return "reject", f"the evidence that this is {who} falls short of the threshold"
