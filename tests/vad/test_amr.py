import ctypes
import ctypes.util

import numpy as np
import pytest
import scipy.signal

from sre.vad.amr1 import amr1_flags
from sre.vad.amr2 import amr2_flags
from sre.vad.amr_analysis import HISTORY, analyse_pitch, preprocess

LIBRARY = ctypes.util.find_library("opencore-amrnb")
TIME = np.arange(20 * 8000) / 8000
NOISE = np.random.default_rng(0).standard_normal(len(TIME))
TONES = {
    "steady": 3000 * np.sin(2 * np.pi * 440 * TIME) + 30 * NOISE,
    "dtmf": 2000 * (np.sin(2 * np.pi * 697 * TIME) + np.sin(2 * np.pi * 1209 * TIME)) * (TIME % 4 < 2.5) + 300 * NOISE,
    "beeps": 1000 * np.sin(2 * np.pi * 2500 * TIME) * (TIME % 8 < 4) + 30 * NOISE,
    "buzz": 2000 * (np.arange(len(TIME)) % 64 < 2) * (TIME > 2) + 30 * NOISE,
    "noise step": np.where(TIME < 5, 100, 600) * NOISE,
}


def frames_sent_by_opencore(samples):
    """Which frames the encoder sends as speech, at 7.4 kbit/s with discontinuous transmission."""
    library = ctypes.CDLL(LIBRARY)
    library.Encoder_Interface_init.restype = ctypes.c_void_p
    state, packet, sent = ctypes.c_void_p(library.Encoder_Interface_init(1)), ctypes.create_string_buffer(64), []
    for frame in samples.astype(np.int16).reshape(-1, 160):  # A copy, which the encoder overwrites.
        library.Encoder_Interface_Encode(state, 4, ctypes.c_void_p(frame.ctypes.data), packet, 0)
        sent.append(packet.raw[0] >> 3 & 15 < 8)
    library.Encoder_Interface_exit(state)
    return np.array(sent)


def frames_sent(flags):
    """The flags with the encoder's own hangover."""
    hangover, elapsed, sent = 7, 32767, []
    for flag in flags:
        elapsed += 1
        if flag:
            hangover = 7
            sent.append(True)
        elif hangover == 0:
            elapsed = 0
            sent.append(False)
        else:
            hangover -= 1
            sent.append(elapsed + hangover >= 30)
    return np.array(sent)


@pytest.fixture(params=[5, 15, 30, *TONES])
def signal(request, talk):
    return np.round(TONES[request.param] if request.param in TONES else talk(30, snr=request.param)[0])


@pytest.mark.skipif(LIBRARY is None, reason="needs libopencore-amrnb")
def test_option_1_agrees_with_opencore(signal):
    assert np.mean(frames_sent(amr1_flags(signal)) == frames_sent_by_opencore(signal)) >= 0.99


def literal_option_2(samples):
    periodic = np.repeat([False, *analyse_pitch(preprocess(samples)).periodic], 2)
    y = scipy.signal.lfilter([1899, -3798, 1899], [4096, -7807, 3733], samples // 8 * 8)
    power = np.abs(np.fft.rfft(scipy.signal.lfilter([1, -0.8], 1, y).reshape(-1, 80), 128) / 64) ** 2
    edges = [2, 4, 6, 8, 10, 12, 14, 17, 20, 23, 27, 31, 36, 42, 49, 56, 64]
    channels = np.add.reduceat(power[:, :64], edges[:-1], axis=1) / np.diff(edges)
    twice = [6, 8, 9, 10, 12, 13, 15, 17, 20, 24, 28, 37]
    metrics = np.sort([*range(2, 51), *[2] * 10, *[3] * 4, *[4, 5, 7] * 2, *twice, *[50] * 9])
    thresholds = [34] * 11 + [40, 51, 71, 100, 139, 191, 257, 337, 432]
    bursts, hangovers = [8] * 8 + [7, 6, 5] + [4] * 9, [30] * 6 + [28, 26, 24, 22, 20, 18, 16, 14, 12, 10] + [8] * 4
    energy, forced, flags = channels[0], False, []
    burst = hang = count = unchanged = 0
    for t, new in enumerate(channels):
        energy = np.maximum(1 / 64, 0.45 * energy + 0.55 * new)
        sine = energy[2:].max() > 10 * energy.mean()
        if t < 4:
            noise = np.full(16, 4) if sine else np.maximum(energy, 4)
        metric = metrics[np.clip(np.round(10 * np.log10(energy / noise) / 0.375), 0, 89).astype(int)].sum()
        if t < 4 or forced:
            peak = snr = 49.918 - 10 * np.log10(noise.sum())
            variance = bias = 0
        else:
            snr = 10 * np.log10(np.mean(energy / noise))
            peak += (snr - peak) * (0.1 if snr > peak else 0.002 if snr > 0.625 * peak else 0)
        q = np.clip(int(peak / 3), 0, 19)
        if snr < 0:
            variance = min(4, 0.99 * variance + 0.01 * snr**2)
            bias = max(0, 12 * (variance - 0.65))
        burst = burst + 1 if metric > thresholds[q] + bias else 0
        hang = hangovers[q] if burst > bursts[q] else hang if burst else max(0, hang - 1)
        flags.append(burst > 0 or hang > 0)
        level = 10 * np.log10(energy)
        if t == 0:
            usual = level
        deviation = np.abs(usual - level).sum()
        usual = usual + (0.1 + 0.2 * np.clip((peak - snr) / peak, 0, 1) * (peak > 0)) * (level - usual)
        update = metric <= 35 and burst == 0
        steady = metric > 35 and energy.sum() > 0.25 and deviation < 28 and not sine and not periodic[t]
        before, count = count, 0 if update else count + steady
        forced = steady and count >= 50
        unchanged = unchanged + 1 if count == before else 0
        count *= unchanged <= 6
        if update or forced:
            noise = np.maximum(1 / 64, 0.9 * noise + 0.1 * energy)
    return np.reshape(flags, (-1, 2)).any(axis=1)


def test_option_2_agrees_with_its_equations(signal):
    assert np.mean(amr2_flags(signal) == literal_option_2(signal)) >= 0.995


def test_option_2_adapts_to_louder_noise_but_not_to_a_periodic_sound():
    assert amr2_flags(TONES["noise step"])[400:].mean() < 0.05
    assert amr2_flags(TONES["buzz"])[400:].all()


def test_pitch_of_a_pulse_train():
    signal = preprocess(TONES["buzz"])
    assert len(signal) == HISTORY + len(TIME)
    pitch = analyse_pitch(signal)
    assert np.isin(pitch.lags[110:], [64, 128]).all()
    assert pitch.periodic[110:].all()
    assert pitch.periodic[5:95].mean() < 0.05
