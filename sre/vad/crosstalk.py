"""Find an interviewer's turns on the interviewer's own channel."""

import numpy as np

from sre.arrays import Floats, Mask
from sre.vad.energy import energy_flags
from sre.vad.level import noise_and_speech_power

HEADSET_SHARE = 0.4
SNR_MARGIN = 1.25  # Above 1, so that two copies of one signal never outdo each other.
LEAK_RATIO = 0.3


def headset_speech(other_powers: Floats) -> Mask:
    """A headset is clean enough for the energy detector."""
    return energy_flags(other_powers, HEADSET_SHARE)


def interviewer_turns(powers: Floats, other_powers: Floats) -> Mask:
    """The runs of headset speech that are not the interviewee's voice leaking in.

    In such a run the headset stands higher above its noise than this side does, and not far below its own speech.
    """
    speech = headset_speech(other_powers)
    starts = np.flatnonzero(np.diff(speech, prepend=not speech[0]))
    own, theirs = (
        np.add.reduceat(np.sqrt(side), starts) / np.sqrt(noise_and_speech_power(side))[:, None]
        for side in (powers, other_powers)
    )
    is_turn = (theirs[0] > SNR_MARGIN * own[0]) & (theirs[1] > LEAK_RATIO * own[1])
    return speech & np.repeat(is_turn, np.diff(starts, append=len(powers)))
