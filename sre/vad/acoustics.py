"""How a recording sounds, whoever speaks: its band, its noise and its room."""

from collections.abc import Sequence

import numpy as np

from sre.arrays import Floats
from sre.vad.cues import HELD_CUES, RANGE_CUES
from sre.vad.gate import Gated
from sre.vad.level import RATE, frame_powers

FINGERPRINT = "acoustics"  # Of a table of them.
SIZE, BANDS = 256, 32
QUIET_FRAMES, LOUD_FRAMES = 24, 48  # At most so many stand for the quietest fifth, and for the louder half.

SECONDS = 0  # That passed the gate.
BACKED = 1  # Above 0 if music or the like goes on beneath the speech.
SPECTRA = slice(2, 2 + 2 * BANDS)  # Log powers in the quiet and in the loud frames, less the mean of the second.
ECHO = slice(SPECTRA.stop, SPECTRA.stop + len(HELD_CUES))  # How long partials stay in place, as a room makes them.
DYNAMICS = slice(ECHO.stop, ECHO.stop + 3 + len(RANGE_CUES))  # What clipping, compression and noise flatten.
DIM = DYNAMICS.stop

_WINDOW = np.hanning(SIZE).astype(np.float32)
_FLOOR = 1e-8  # Of the loud frames' power.


def describe(gated: Gated) -> Floats:
    """Zeros if no speech passed."""
    acoustics = np.zeros(DIM, np.float32)
    powers = frame_powers(gated.samples, SIZE) + 1e-3
    if len(powers) < 2 or gated.mean_cues is None:
        return acoustics
    order, frames = np.argsort(powers), gated.samples[: len(powers) * SIZE].reshape(-1, SIZE)
    quiet = _spread(order[: max(1, len(order) // 5)], QUIET_FRAMES)
    loud = _spread(order[len(order) // 2 :], LOUD_FRAMES)
    bins = np.fft.rfft(frames[np.concatenate([quiet, loud])] * _WINDOW).view(np.float32)[:, :SIZE] ** 2
    bands = np.array([part.mean(axis=0) for part in (bins[: len(quiet)], bins[len(quiet) :])]).reshape(2, BANDS, -1)
    spectra = np.log(bands.sum(axis=2) / (bands[1].sum() + 1e-9) + _FLOOR)
    peaks, levels = np.log(np.ptp(frames[loud], axis=1) ** 2 + 1e-3), np.log(powers[loud])

    acoustics[SECONDS], acoustics[BACKED] = len(gated.samples) / RATE, gated.has_backing
    acoustics[SPECTRA], acoustics[ECHO] = (spectra - spectra[1].mean()).ravel(), gated.mean_cues[HELD_CUES]
    flatness = np.mean(peaks - levels), np.log(peaks.std() + 0.1), np.log(levels.std() + 0.1)
    acoustics[DYNAMICS] = *flatness, *gated.mean_cues[RANGE_CUES]
    return acoustics


def pooled(recordings: Sequence[Floats]) -> Floats:
    """Of a speaker's recordings together."""
    rows = np.array(recordings, np.float64)
    total = rows[:, SECONDS].sum()
    mean = rows[:, SECONDS] @ rows / (total or 1)
    mean[SECONDS] = total
    return mean.astype(np.float32)


def _spread(frames: np.ndarray, most: int) -> np.ndarray:
    step = -(-len(frames) // most)
    return frames[step // 2 :: step]
