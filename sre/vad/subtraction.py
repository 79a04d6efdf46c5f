"""Mak and Yu's detector for room microphones: heavy spectral subtraction, then an amplitude threshold."""

from collections.abc import Iterator

import numpy as np
import scipy

from sre.arrays import Floats, Mask
from sre.vad.level import FRAME, noise_and_speech_power

SIZE, HOP = 512, 256
MARGIN = (SIZE - HOP) // 2
BATCH = 80  # Spectra at a time: they fit the cache, and their hops make whole frames.
NOISE_SHARE, MAX_NOISE_SPECTRA = 0.05, 1000
MIN_AMPLITUDE = 5.0
SMOOTHING = np.array([1, 2, 2, 2, 1]) / 8  # Forty 10 ms windows, 1 ms apart, cover five frames in these shares.

WINDOW = np.hamming(SIZE).astype(np.float32)
BIN_WEIGHTS = np.array([1] + [2] * (SIZE // 2 - 1) + [1], np.float32)  # A real FFT holds the inner bins once.


def subtraction_flags(samples: Floats, noise_weight: float) -> Mask:
    """One flag per 10 ms of level-normalised samples."""
    amplitudes, crossings = _denoised_measures(samples)
    order = np.argsort(amplitudes, kind="stable")
    pauses, loudest = order[: max(1, len(order) // 10)], order[-max(1, len(order) // 20) :]
    background = np.maximum(amplitudes[pauses], MIN_AMPLITUDE).mean()
    background_crossings = np.where(amplitudes[pauses] < MIN_AMPLITUDE, 0.3, crossings[pauses]).mean()
    # Where speech is rare, the loudest twentieth is mostly noise.
    peaks = np.maximum(amplitudes[loudest], np.sqrt(noise_and_speech_power(amplitudes**2)[1]))
    threshold = min(noise_weight * background + (1 - noise_weight) * peaks.min(), 0.2 * peaks.mean())
    return (_smoothed(amplitudes) > threshold) & (_smoothed(crossings) >= 0.1 * background_crossings)


def _smoothed(values: Floats) -> Floats:
    return np.convolve(values, SMOOTHING)[2:-2]


def _denoised_measures(samples: Floats) -> tuple[Floats, Floats]:
    """Each frame's mean magnitude and zero crossings per sample, with the denoised signal at the input's peak."""
    offset = samples.mean()
    averager = np.full(FRAME, 1 / FRAME, np.float32)
    amplitudes, crossings, peak = [], [], 1e-6
    for block in _denoise(samples, offset):
        negative, changes = block < 0, np.zeros(len(block), np.float32)
        changes[1:] = negative[1:] != negative[:-1]
        crossings.append(changes.reshape(-1, FRAME) @ averager)
        amplitudes.append(np.abs(block, out=block).reshape(-1, FRAME) @ averager)
        peak = max(peak, block.max())
    gain = max(samples.max() - offset, offset - samples.min()) / peak
    frames = len(samples) // FRAME
    return gain * np.concatenate(amplitudes)[:frames], np.concatenate(crossings)[:frames]


def _noise_spectrum(samples: Floats, offset: np.float32) -> Floats:
    """The mean magnitude spectrum of the quietest stretches, leaving out digital silence."""
    stretches = samples[: len(samples) // SIZE * SIZE].reshape(-1, SIZE)
    loudness = np.zeros(len(stretches), np.float32)
    averager = np.full(SIZE, 1 / SIZE, np.float32)
    for start in range(0, len(stretches), BATCH):
        block = stretches[start : start + BATCH]
        loudness[start : start + BATCH] = np.abs(block - (block @ averager)[:, None]) @ averager
    audible = np.flatnonzero(loudness > 0.1)
    quietest = audible[np.argsort(loudness[audible], kind="stable")[: round(NOISE_SHARE * len(audible))]]
    if not len(quietest):
        return np.full(len(BIN_WEIGHTS), 1e-3, np.float32)
    chosen = stretches[quietest[:: 1 + len(quietest) // MAX_NOISE_SPECTRA]]
    return np.abs(scipy.fft.rfft((chosen - offset) * WINDOW)).mean(axis=0)


def _denoise(samples: Floats, offset: np.float32) -> Iterator[Floats]:
    """The denoised signal in blocks of whole frames. The last one runs past the end."""
    noise = _noise_spectrum(samples, offset)
    to_snr = BIN_WEIGHTS / (noise @ BIN_WEIGHTS)
    padded = np.empty(BATCH * HOP + 2 * MARGIN, np.float32)
    windows = np.lib.stride_tricks.sliding_window_view(padded, SIZE)[::HOP]
    for start in range(0, len(samples), BATCH * HOP):
        lead = 0 if start else MARGIN
        piece = samples[start - MARGIN + lead : start + BATCH * HOP + MARGIN]
        padded[:] = 0
        np.subtract(piece, offset, out=padded[lead : lead + len(piece)])
        count = -(-(len(samples) - start) // (5 * HOP)) * 5  # Five hops make whole frames.
        spectra = scipy.fft.rfft(windows[:count] * WINDOW)
        magnitudes = np.abs(spectra)
        snr = (magnitudes @ to_snr)[:, None]
        over_subtraction, floor = np.clip(4.5 - snr / 2, 0.5, 4), np.where(snr < 1, 0.01, 0.05).astype(np.float32)
        magnitudes += 1e-6
        noise_share = np.divide(noise, magnitudes, out=magnitudes)
        spectra *= np.maximum(1 - over_subtraction * noise_share, floor * noise_share)
        yield (scipy.fft.irfft(spectra)[:, MARGIN:-MARGIN] / WINDOW[MARGIN:-MARGIN]).ravel()
