"""Detectors that threshold the frame energy."""

import numpy as np

from sre.arrays import Floats, Mask
from sre.vad.level import noise_and_speech_power


def centred_sums(values: Floats, context: int) -> Floats:
    """The sum of each value and its `context` neighbours on either side, as far as they exist."""
    return np.convolve(values, np.ones(2 * context + 1))[context : context + len(values)]


def frame_decibels(powers: Floats) -> Floats:
    """The level of the 30 ms around each frame, in dB above one least significant bit."""
    return 10 * np.log10(np.maximum(centred_sums(powers, 1) / 3, 1))


def energy_flags(powers: Floats, threshold: float) -> Mask:
    """Speech lies more than the share `threshold` of the way, in dB, from the noise level to the speech level."""
    noise, speech = 10 * np.log10(noise_and_speech_power(powers))
    return frame_decibels(powers) > noise + threshold * (speech - noise)


def kaldi_flags(log_energy: Floats, threshold: float, mean_scale: float, context: int, proportion: float) -> Mask:
    """The rule of Kaldi's compute-vad."""
    loud = (log_energy > threshold + mean_scale * log_energy.mean(dtype=np.float64)).astype(np.float64)
    needed = centred_sums(np.ones(len(loud)), context).astype(np.float32) * np.float32(proportion)
    return centred_sums(loud, context) >= needed
