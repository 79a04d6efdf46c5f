"""The common ways in which audio is worse than a system's training audio, each drawn at a random strength."""

import io
from collections.abc import Callable
from functools import partial

import numpy as np
import soundfile
from numpy.random import Generator

from sre.arrays import Floats
from sre.corpora import effects
from sre.corpora.channels import SIMULATED, transmit
from sre.corpora.effects import FULL_SCALE, RATE


def _over(channel: str, samples: Floats, rng: Generator) -> Floats:
    return transmit(samples, SIMULATED[channel], rng)


def _noisy(kind: str, samples: Floats, rng: Generator) -> Floats:
    noise = rng.standard_normal(len(samples)) if kind == "white" else effects.noise(rng, kind, len(samples))
    return samples + noise * (samples.std() / noise.std() / effects.amplitude(rng.uniform(8, 21)))


def _filtered(corners: tuple[float, float], order: int, samples: Floats, rng: Generator) -> Floats:
    """A Butterworth low-pass or, with a negative order, high-pass."""
    size = 1 << len(samples).bit_length()
    gains = (1 + (np.fft.rfftfreq(size, 1 / RATE).clip(1) / rng.uniform(*corners)) ** (2 * order)) ** -0.5
    return np.fft.irfft(np.fft.rfft(samples, size) * gains)[: len(samples)]


def _as_mp3(samples: Floats, rng: Generator) -> Floats:
    soundfile.write(coded := io.BytesIO(), samples / FULL_SCALE, RATE, format="MP3")
    coded.seek(0)
    return np.asarray(soundfile.read(coded)[0] * FULL_SCALE)


def _clipped(samples: Floats, rng: Generator) -> Floats:
    return samples.clip(-samples.std(), samples.std())


DEGRADATIONS: list[Callable[[Floats, Generator], Floats]] = [
    *(partial(_over, channel) for channel in ("landline", "cellular", "mic")),
    *(partial(_noisy, kind) for kind in (*effects.NOISES, "white")),
    partial(_filtered, (1800, 3200), 8),
    partial(_filtered, (250, 600), -4),
    _as_mp3,
    _clipped,
]
