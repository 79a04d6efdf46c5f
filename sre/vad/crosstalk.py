"""Tell an interviewer's turns from the interviewee's own voice leaking into the interviewer's microphone."""

import numpy as np

from sre.arrays import Floats, Mask
from sre.vad.level import noise_and_speech_power

MARGIN = 1.25  # So that two copies of one signal never outdo each other.


def where_other_is_louder(powers: Floats, other_powers: Floats, other_speech: Mask) -> Mask:
    """The runs of `other_speech` in which that side stands higher above its noise than this side above its own."""
    starts = np.flatnonzero(np.diff(other_speech, prepend=not other_speech[0]))
    own, theirs = (
        np.add.reduceat(np.sqrt(side / noise_and_speech_power(side)[0]), starts) for side in (powers, other_powers)
    )
    return other_speech & np.repeat(theirs > MARGIN * own, np.diff(starts, append=len(powers)))
