"""Audio that a Python caller gives as an array."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sre.errors import InputError
from sre.io.audio import Audio

_FULL_SCALE = 32768
_MOST_CHANNELS = 64
_INTEGER_SCALES = (2**15, 2**23, 2**31, 2**63)


def as_audio(recording: Sequence[Any]) -> Audio:
    """Floats have full scale 1. Integers have the narrowest that holds them: 16-bit values come in wider types."""
    if not isinstance(recording, tuple) or len(recording) != 2 or not isinstance(recording[1], int | float | np.number):
        raise InputError("a recording is a path, or a pair (samples, rate)")
    try:
        samples, rate = np.asarray(recording[0]), recording[1]
    except ValueError:
        raise InputError("the samples' rows differ in length; give [frames] or [frames, channels]") from None
    samples = samples[:, None] if samples.ndim == 1 else samples
    if samples.ndim != 2 or not 1 <= samples.shape[1] <= _MOST_CHANNELS or samples.dtype.kind not in "if":
        raise InputError(
            f"samples of shape {samples.shape} and type {samples.dtype}; give [frames] or [frames, channels], "
            "as floats or signed integers"
        )
    if not 1000 <= rate <= 768000 or not np.isfinite(samples).all():
        raise InputError(f"the samples must be finite, and the rate ({rate}) from 1,000 to 768,000 Hz")
    peak = max(-float(samples.min(initial=0)), float(samples.max(initial=0)))
    if samples.dtype.kind == "f":
        scale = max(1.0, peak)
    else:
        scale = 2**7 if samples.itemsize == 1 else next(scale for scale in _INTEGER_SCALES if peak <= scale)
    return Audio(np.ascontiguousarray(samples.T * np.float32(_FULL_SCALE / scale), np.float32), int(rate))
