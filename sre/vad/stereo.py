"""Chooses the speaker's channel of audio that has several."""

import numpy as np

from sre.arrays import Floats
from sre.errors import InputError
from sre.vad.cues import STEP
from sre.vad.gate import Gated, gate
from sre.vad.level import frame_powers

SAME_SIGNAL = 0.8  # The least correlation of two channels' loudness over time.
LEAST_STEPS = 25  # Less than this second of speech on one channel does not rival more on another.


def speakers_channel(channels: Floats, is_interview: bool, label: object, remedy: str) -> tuple[int, Gated]:
    """Its number from 0, and what the gate makes of it. `remedy` tells the user how to name a side."""
    # An interview's second side is the interviewer's, even if the first is silent.
    number = 0 if len(channels) == 1 or is_interview else _spoken_channel(channels, label, remedy)
    return number, gate(channels[number], channels[int(number == 0)] if len(channels) > 1 else None)


def _spoken_channel(channels: Floats, label: object, remedy: str) -> int:
    heard = [gate(samples, keeps_odd=True).passed for samples in channels]
    steps = np.sum(heard, axis=1)
    spoken = np.flatnonzero(steps >= min(LEAST_STEPS, steps.max())).tolist()
    if not steps.any():
        return 0
    loudness = np.sqrt([frame_powers(samples, STEP) for samples in channels])
    passed = np.array(heard)[:, : loudness.shape[1]]
    # A leak or a failing microphone is much fainter than its source. Among equals the first serves.
    levels = [loudness[number, passed[number]].mean() for number in spoken]
    best = next(number for number, level in zip(spoken, levels) if 2 * level >= max(levels))
    for rival in spoken:
        pair = sorted([best, rival])
        if np.corrcoef(loudness[pair][:, passed[pair].any(axis=0)])[0, 1] < SAME_SIGNAL:
            raise InputError(
                f"{label}: channels {pair[0] + 1} and {pair[1] + 1} hold different voices, so the speaker is "
                f"ambiguous; {remedy if pair[1] == 1 else 'give the channel of the speaker alone'}"
            )
    return best
