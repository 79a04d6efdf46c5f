"""Frame powers, and the speech and noise levels of a recording."""

import numpy as np

from sre.arrays import Floats

RATE = 8000
FRAME = 80  # Samples to a decision: flag i covers samples 80 i to 80 i + 79.
SPEECH_RMS = 32768 * 10 ** (-26 / 20)  # The telephone network's nominal -26 dBov.
SILENT_POWER = 4.0**2  # Rounding and dither of a few least significant bits stay below it.
CLICK_FRAMES = 20
MAX_RANGE = 1e5
STEADY_RANGE = 2.0
BLOCK_SAMPLES = 1 << 15


def frame_powers(samples: Floats, size: int = FRAME) -> Floats:
    """The variance of each whole frame."""
    frames = samples[: len(samples) // size * size].reshape(-1, size)
    averager, batch = np.full(size, 1 / size, np.float32), BLOCK_SAMPLES // size
    powers = np.empty(len(frames), np.float32)
    for start in range(0, len(frames), batch):
        block = frames[start : start + batch]
        centred = block - (block @ averager)[:, None]
        powers[start : start + batch] = np.einsum("ij,ij->i", centred, centred) / size
    return powers


def quantile(ascending: Floats, share: float) -> float:
    return float(ascending[int(share * (len(ascending) - 1))])


def _sustained_peak(ascending: Floats) -> float:
    """The highest power that is reached for longer than a click lasts."""
    return float(ascending[-1 - min(CLICK_FRAMES, len(ascending) // 4)])


def is_silent(powers: Floats) -> bool:
    return len(powers) == 0 or _sustained_peak(np.sort(powers)) <= SILENT_POWER


def is_steady(samples: Floats) -> bool:
    """Whether a second or more holds only an unchanging hiss, hum or tone, which normalisation makes loud."""
    tenths = np.sort(frame_powers(samples, RATE // 10))
    return len(tenths) >= 10 and tenths[-3] < STEADY_RANGE * quantile(tenths, 0.1)  # A click may touch two tenths.


def noise_and_speech_power(powers: Floats) -> tuple[float, float]:
    """The background's power and the active speech's, for a recording that is not silent.

    Both are order statistics, so neither clicks nor the share of pauses move them much.
    """
    ascending = np.sort(powers)
    peak = _sustained_peak(ascending)
    noise = max(quantile(ascending, 0.1), peak / MAX_RANGE)
    active = ascending[ascending >= min(peak, np.sqrt(noise * peak))]
    return noise, quantile(active, 0.7)


def normalise_level(samples: Floats) -> Floats:
    """Scale 8 kHz samples so that their speech lies at -26 dBov. Silence is left as it is; nothing is clipped."""
    samples = np.asarray(samples, np.float32)
    powers = frame_powers(samples)
    return samples * np.float32(1 if is_silent(powers) else SPEECH_RMS / np.sqrt(noise_and_speech_power(powers)[1]))
