"""Mak and Yu's detector for room microphones: heavy spectral subtraction, then an amplitude threshold."""

import numpy as np
import scipy

from sre.arrays import Floats, Mask
from sre.jit import kernel
from sre.vad.level import FRAME, frame_powers, noise_and_speech_power

SIZE, HOP = 512, 256
MARGIN = (SIZE - HOP) // 2
BATCH = 80  # Spectra at a time: they fit the cache, and their hops make whole frames.
NOISE_SHARE, MAX_NOISE_SPECTRA = 0.05, 1000
MIN_AMPLITUDE = 5.0
SMOOTHING = np.array([1, 2, 2, 2, 1]) / 8  # Forty 10 ms windows, 1 ms apart, cover five frames in these shares.

WINDOW = np.hamming(SIZE).astype(np.float32)
INVERSE_WINDOW = 1 / WINDOW[MARGIN:-MARGIN]
BIN_WEIGHTS = np.array([1] + [2] * (SIZE // 2 - 1) + [1], np.float32)  # A real FFT holds the inner bins once.


def subtraction_flags(samples: Floats, noise_weight: float) -> Mask:
    """One flag per 10 ms of level-normalised samples."""
    amplitudes, crossings = _denoised_measures(samples)
    order = np.argsort(amplitudes)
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
    noise = _noise_spectrum(samples, offset)
    to_snr = BIN_WEIGHTS / (noise @ BIN_WEIGHTS)
    amplitudes, crossings = np.empty((2, len(samples) // FRAME), np.float32)
    windows, magnitudes = np.empty((BATCH, SIZE), np.float32), np.empty(len(noise), np.float32)
    peak = 1e-6
    for start in range(0, len(amplitudes) * FRAME, BATCH * HOP):
        count = min(BATCH, -(-(len(samples) - start) // HOP))
        _cut_windows(samples, start - MARGIN, offset, windows[:count])
        spectra = scipy.fft.rfft(windows[:count])
        _subtract(spectra.view(np.float32), noise, to_snr, magnitudes)
        denoised = (scipy.fft.irfft(spectra)[:, MARGIN:-MARGIN] * INVERSE_WINDOW).ravel()
        peak = max(peak, denoised.max(), -denoised.min())
        _measure(denoised, amplitudes[start // FRAME :], crossings[start // FRAME :])
    return amplitudes * (max(samples.max() - offset, offset - samples.min()) / peak), crossings


def _noise_spectrum(samples: Floats, offset: np.float32) -> Floats:
    """The mean magnitude spectrum of the quietest stretches, leaving out digital silence."""
    stretches = samples[: len(samples) // SIZE * SIZE].reshape(-1, SIZE)
    loudness = frame_powers(samples, SIZE)
    audible = np.flatnonzero(loudness > 0.01)
    quietest = audible[np.argsort(loudness[audible], kind="stable")[: round(NOISE_SHARE * len(audible))]]
    if not len(quietest):
        return np.full(len(BIN_WEIGHTS), 1e-3, np.float32)
    chosen = stretches[quietest[:: 1 + len(quietest) // MAX_NOISE_SPECTRA]]
    return np.abs(scipy.fft.rfft((chosen - offset) * WINDOW)).mean(axis=0)


@kernel(fastmath=True)
def _cut_windows(samples: Floats, start: int, offset: np.float32, windows: Floats) -> None:
    for row in range(len(windows)):
        first = start + row * HOP
        lead = max(0, -first)
        source, shape, target = samples[first + lead : first + SIZE], WINDOW[lead:], windows[row, lead:]
        if len(source) < SIZE:
            for n in range(SIZE):
                windows[row, n] = 0
        for n in range(len(source)):
            target[n] = (source[n] - offset) * shape[n]


@kernel(fastmath=True)
def _subtract(spectra: Floats, noise: Floats, to_snr: Floats, magnitudes: Floats) -> None:
    """Rows hold real and imaginary parts in turn. The magnitude Y becomes max(Y - alpha B, beta B)."""
    for row in range(len(spectra)):
        spectrum, snr = spectra[row], np.float32(0)
        for k in range(len(noise)):
            magnitudes[k] = np.sqrt(spectrum[2 * k] ** 2 + spectrum[2 * k + 1] ** 2 + np.float32(1e-12))
            snr += magnitudes[k] * to_snr[k]
        alpha, beta = np.float32(min(4.0, max(0.5, 4.5 - float(snr) / 2))), np.float32(0.01 if snr < 1 else 0.05)
        for k in range(len(noise)):
            gain = max(magnitudes[k] - alpha * noise[k], beta * noise[k]) / magnitudes[k]
            spectrum[2 * k] *= gain
            spectrum[2 * k + 1] *= gain


@kernel(fastmath=True)
def _measure(signal: Floats, amplitudes: Floats, crossings: Floats) -> None:
    for t in range(min(len(signal) // FRAME, len(amplitudes))):
        frame = signal[t * FRAME :]
        total, changes = abs(frame[0]), np.float32(0)
        for n in range(FRAME - 1):
            total += abs(frame[n + 1])
            changes += np.float32(frame[n] * frame[n + 1] < 0)
        amplitudes[t], crossings[t] = total / FRAME, changes / (FRAME - 1)
