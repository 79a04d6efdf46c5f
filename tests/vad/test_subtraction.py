import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from sre.vad import normalise_level
from sre.vad.subtraction import subtraction_flags


def literal_flags(samples, nu=0.95):
    """Mak and Yu's steps at their own resolution: a hop of 128 samples and a decision every millisecond."""
    window = np.hamming(512)
    stretches = samples[: len(samples) // 512 * 512].reshape(-1, 512)
    quietest = stretches[np.argsort(np.abs(stretches).mean(axis=1))[: round(0.05 * len(stretches))]]
    noise = np.abs(np.fft.fft(quietest * window)).mean(axis=0)
    spectra = np.fft.fft(sliding_window_view(np.pad(samples, (192, 320)), 512)[::128] * window)
    noisy = np.abs(spectra)
    snr = noisy.sum(axis=1, keepdims=True) / noise.sum()
    alpha, beta = np.clip(4.5 - snr / 2, 0.5, 4), np.where(snr < 1, 0.01, 0.05)
    clean = np.where(noisy > (alpha + beta) * noise, noisy - alpha * noise, beta * noise)
    signal = (np.fft.ifft(clean * np.exp(1j * np.angle(spectra))).real / window)[:, 192:320].ravel()
    signal = (signal - signal.mean()) * np.abs(samples).max() / np.abs(signal).max()

    frames = sliding_window_view(np.pad(signal, (0, 80)), 80)[: len(samples) : 8]
    amplitudes, crossings = np.abs(frames).mean(axis=1), np.diff(frames < 0).mean(axis=1)
    order = np.argsort(amplitudes)
    pauses, peaks = order[: len(order) // 10], amplitudes[order[-len(order) // 20 :]]
    background_crossings = np.where(amplitudes[pauses] < 5, 0.3, crossings[pauses]).mean()
    threshold = min(nu * np.maximum(amplitudes[pauses], 5).mean() + (1 - nu) * peaks.min(), 0.2 * peaks.mean())
    amplitudes, crossings = (np.convolve(x, np.ones(40) / 40, "same") for x in (amplitudes, crossings))
    return ((amplitudes > threshold) & (crossings >= 0.1 * background_crossings))[::10]


@pytest.mark.parametrize("snr", [5, 15, 30])
def test_agrees_with_the_literal_steps(talk, snr):
    samples = normalise_level(talk(snr=snr)[0])
    assert np.mean(subtraction_flags(samples, 0.95) == literal_flags(samples)) > 0.98


def test_finds_speech_that_is_no_louder_than_the_noise(talk):
    samples, truth = talk(snr=0)
    assert np.mean(subtraction_flags(normalise_level(samples), 0.95) == truth) > 0.9
