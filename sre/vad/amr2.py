"""AMR voice activity detection, option 2 (3GPP TS 26.094): a voice metric summed over 16 channel SNRs."""

import math
from functools import cache

import numpy as np

from sre.arrays import Floats, Mask
from sre.jit import kernel
from sre.vad.amr_analysis import HALF, HISTORY, analyse_pitch, preprocess

CHANNELS = 16
CHANNEL_EDGES = (2, 4, 6, 8, 10, 12, 14, 17, 20, 23, 27, 31, 36, 42, 49, 56, 64)  # Bins of a 128-point DFT.
MIN_ENERGY, INITIAL_NOISE = 1 / 64, 4.0
INITIAL_BLOCKS = 4
BATCH = 256
DECIBELS = 10 / math.log(10)

_REPEATS = {2: 11, 3: 5, 50: 10} | dict.fromkeys((4, 5, 7), 3)
_REPEATS |= dict.fromkeys((6, 8, 9, 10, 12, 13, 15, 17, 20, 24, 28, 37), 2)
VOICE_METRIC = np.array([value for value in range(2, 51) for _ in range(_REPEATS.get(value, 1))])  # By 0.375 dB of SNR.
# By 3 dB of long-term peak SNR.
THRESHOLDS = np.array([34] * 11 + [40, 51, 71, 100, 139, 191, 257, 337, 432])
BURSTS = np.array([8] * 8 + [7, 6, 5] + [4] * 9)
HANGOVERS = np.array([30] * 6 + list(range(28, 8, -2)) + [8] * 4)


def amr2_flags(samples: Floats) -> Mask:
    """One flag per 20 ms of 8 kHz samples on the int16 scale."""
    signal = preprocess(samples)
    energies = _channel_energies(signal)
    _smooth(energies)
    decibels = 10 * np.log10(energies)
    periodic, flags = np.zeros((2, len(energies)), bool)
    noise, noise_decibels, usual_decibels = np.empty((3, CHANNELS), np.float32)
    # Periodicity can only prevent a forced noise update, so the costly pitch analysis waits until one occurs.
    if _decide(energies, decibels, periodic, noise, noise_decibels, usual_decibels, flags):
        periodic[2:] = np.repeat(analyse_pitch(signal).periodic[:-1], 2)
        _decide(energies, decibels, periodic, noise, noise_decibels, usual_decibels, flags)
    return flags[::2] | flags[1::2]


@cache
def _spectrum_matrices() -> tuple[Floats, Floats]:
    """From a block and the sample before it to the pre-emphasised spectrum, and from its squares to the channels."""
    bins = np.arange(CHANNEL_EDGES[0], CHANNEL_EDGES[-1])
    dft = np.exp(-2j * np.pi * np.outer(np.arange(HALF), bins) / 128) / 64
    emphasis = np.eye(HALF + 1, HALF, -1) - 0.8 * np.eye(HALF + 1, HALF)
    members = np.digitize(bins, CHANNEL_EDGES)[:, None] == np.arange(1, CHANNELS + 1)
    means = np.repeat(members / members.sum(axis=0), 2, axis=0)
    return (emphasis @ dft).astype(np.complex64).view(np.float32), means.astype(np.float32)


def _channel_energies(signal: Floats) -> Floats:
    transform, means = _spectrum_matrices()
    blocks = np.lib.stride_tricks.sliding_window_view(signal[HISTORY - 1 :], HALF + 1)[::HALF]
    energies = np.empty((len(blocks), CHANNELS), np.float32)
    for start in range(0, len(blocks), BATCH):
        spectra = np.ascontiguousarray(blocks[start : start + BATCH]) @ transform
        spectra *= spectra
        np.matmul(spectra, means, out=energies[start : start + BATCH])
    return energies


@kernel(fastmath=True)
def _smooth(energies: Floats) -> None:
    for t in range(len(energies)):
        for i in range(CHANNELS):
            energies[t, i] = max(MIN_ENERGY, 0.45 * energies[t - 1, i] + 0.55 * energies[t, i] if t else energies[t, i])


@kernel(fastmath=True)
def _decide(
    energies: Floats,
    decibels: Floats,
    periodic: Mask,
    noise: Floats,
    noise_decibels: Floats,
    usual_decibels: Floats,
    flags: Mask,
) -> bool:
    """Fill `flags`, one per 10 ms block. Return whether a steady signal ever forced a noise update."""
    peak_snr = variability = bias = 0.0
    burst = hangover = steady_blocks = unchanged_blocks = 0
    forced = ever_forced = noise_changed = False
    for t in range(len(flags)):
        total = strongest = 0.0
        for i in range(CHANNELS):
            total += energies[t, i]
            strongest = max(strongest, energies[t, i] if i >= 2 else 0.0)
        sine = strongest > 10 * total / CHANNELS

        if t < INITIAL_BLOCKS:
            for i in range(CHANNELS):
                noise[i] = INITIAL_NOISE if sine else max(energies[t, i], INITIAL_NOISE)
        if t < INITIAL_BLOCKS or noise_changed:
            for i in range(CHANNELS):
                noise_decibels[i] = DECIBELS * math.log(noise[i])

        metric, ratio, noise_total, deviation = 0, 0.0, 0.0, 0.0
        for i in range(CHANNELS):
            metric += VOICE_METRIC[min(89, int(max(0.0, decibels[t, i] - noise_decibels[i]) / 0.375 + 0.5))]
            ratio += energies[t, i] / noise[i]
            noise_total += noise[i]
            if t == 0:
                usual_decibels[i] = decibels[t, i]
            deviation += abs(usual_decibels[i] - decibels[t, i])

        if t < INITIAL_BLOCKS or forced:
            peak_snr = snr = 49.918 - DECIBELS * math.log(noise_total)
            variability = bias = 0.0
        else:
            snr = DECIBELS * math.log(ratio / CHANNELS)
            if snr > peak_snr:
                peak_snr = 0.9 * peak_snr + 0.1 * snr
            elif snr > 0.625 * peak_snr:
                peak_snr = 0.998 * peak_snr + 0.002 * snr
        grade = min(19, max(0, int(peak_snr / 3)))
        if snr < 0:
            variability = min(4.0, 0.99 * variability + 0.01 * snr * snr)
            bias = max(0.0, 12 * (variability - 0.65))

        if metric > THRESHOLDS[grade] + bias:
            flags[t], burst = True, burst + 1
            if burst > BURSTS[grade]:
                hangover = HANGOVERS[grade]
        else:
            burst, hangover = 0, max(0, hangover - 1)
            flags[t] = hangover > 0

        previous_steady, forced, noise_changed = steady_blocks, False, False
        if metric <= 35:
            if burst == 0:
                noise_changed, steady_blocks = True, 0
        elif total > 0.25 and deviation < 28 and not sine and not periodic[t]:
            steady_blocks += 1
            noise_changed = forced = steady_blocks >= 50
            ever_forced |= forced
        unchanged_blocks = unchanged_blocks + 1 if steady_blocks == previous_steady else 0
        if unchanged_blocks > 6:
            steady_blocks = 0

        memory = 0.9 - 0.2 * min(1.0, max(0.0, (peak_snr - snr) / peak_snr)) if peak_snr > 0 else 0.9
        for i in range(CHANNELS):
            usual_decibels[i] = memory * usual_decibels[i] + (1 - memory) * decibels[t, i]
            if noise_changed:
                noise[i] = max(MIN_ENERGY, 0.9 * noise[i] + 0.1 * energies[t, i])
    return ever_forced
