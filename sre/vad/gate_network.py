"""The speech gate's classifier: dilated convolutions over the cues. tools/speech_gate trains it."""

from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from sre.arrays import Floats

WEIGHTS = Path(__file__).with_name("gate.safetensors")
DILATIONS = (1, 2, 4, 8, 16, 1)
REACH = sum(DILATIONS)
OUTPUTS = range(4)
SPEECH = 0
INTRUDER = 1  # A sound that is neither speech nor the recording's steady background is the main one.
BACKING = 2  # Such a sound can be heard, even if speech is louder.
DEMO_VOICE = 3  # The speech is that of sre.corpora.voices.


def log_odds(cues: Floats) -> Floats:
    """OUTPUTS x steps. Zero cues stand for the time before and after the recording."""
    weights = _weights()
    hidden = np.zeros((len(weights["first.bias"]), cues.shape[1] + 2 * REACH), np.float32)
    hidden[:, REACH:-REACH] = weights["first.weight"] @ cues
    hidden = np.maximum(hidden + weights["first.bias"], 0)
    for number, gap in enumerate(DILATIONS):
        taps = np.concatenate([hidden[:, : -2 * gap], hidden[:, gap:-gap], hidden[:, 2 * gap :]])
        change = weights[f"layers.{number}.weight"] @ taps
        change += weights[f"layers.{number}.bias"]
        hidden = np.maximum(change, 0, out=change) + hidden[:, gap:-gap]
    return weights["last.weight"] @ hidden + weights["last.bias"]


@cache
def _weights() -> dict[str, Floats]:
    return {name: array.astype(np.float32).reshape(len(array), -1) for name, array in load_file(WEIGHTS).items()}
