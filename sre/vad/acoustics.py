"""How a recording sounds, whoever speaks: its band, its noise and its room."""

from collections.abc import Sequence

import numpy as np

from sre.arrays import Floats
from sre.vad.cues import HELD_CUES
from sre.vad.gate import Gated
from sre.vad.level import RATE, frame_powers

FINGERPRINT = "acoustics"  # Of a table of them.
SIZE, BANDS = 256, 32
QUIET_FRAMES, LOUD_FRAMES = 24, 48  # At most so many stand for the quietest fifth, and for the louder half.

SECONDS = 0  # That passed the gate.
BACKED = 1  # Above 0 if music or the like goes on beneath the speech.
SPECTRA = slice(2, 2 + 2 * BANDS)  # Log powers in the quiet and in the loud frames, less the mean of the second.
ECHO = slice(SPECTRA.stop, SPECTRA.stop + len(HELD_CUES))  # How long partials stay in place, as a room makes them.
DIM = ECHO.stop

_WINDOW = np.hanning(SIZE).astype(np.float32)
_FLOOR = 1e-8  # Of the loud frames' power.


def describe(gated: Gated) -> Floats:
    """Zeros if no speech passed."""
    acoustics = np.zeros(DIM, np.float32)
    order = np.argsort(frame_powers(gated.samples, SIZE))
    if len(order) < 2 or gated.mean_cues is None:
        return acoustics
    quiet, loud = (
        _spread(order[: max(1, len(order) // 5)], QUIET_FRAMES),
        _spread(order[len(order) // 2 :], LOUD_FRAMES),
    )
    frames = gated.samples[: len(order) * SIZE].reshape(-1, SIZE)[np.concatenate([quiet, loud])]
    bands = (np.fft.rfft(frames * _WINDOW).view(np.float32)[:, :SIZE] ** 2).reshape(len(frames), BANDS, -1)
    powers = np.array([part.sum(axis=0).sum(axis=1) / len(part) for part in (bands[: len(quiet)], bands[len(quiet) :])])
    spectra = np.log(powers / (powers[1].sum() + 1e-9) + _FLOOR)
    acoustics[SECONDS], acoustics[BACKED] = len(gated.samples) / RATE, gated.has_backing
    acoustics[SPECTRA], acoustics[ECHO] = (spectra - spectra[1].mean()).ravel(), gated.mean_cues[HELD_CUES]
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
