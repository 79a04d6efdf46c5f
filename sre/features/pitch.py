"""Pitch tracking by a harmonic comb and the Viterbi algorithm. It needs no fundamental, which telephones remove."""

from dataclasses import replace
from functools import cache

import numpy as np

from sre.arrays import Floats, Ints
from sre.features.framing import FrameOptions, frame_blocks
from sre.features.spectrum import Spectra
from sre.jit import kernel

PITCH_DIM = 3
LOG_PITCHES = np.linspace(np.log(60), np.log(420), 96)
COMB_TOP_HZ, COMB_TAPER_HZ = 2000, 500
ANALYSIS = FrameOptions(frame_length=50, dither=0, preemphasis_coefficient=0.5, window_type="hanning")
REFERENCE_SHIFT_MS = 20.0  # The shift for which the cost and the slope are stated.
STEP_COST = 0.012  # For moving to the next candidate.
MAX_GLIDE = 6  # Any longer move is a jump, and costs as much as JUMP_STEPS steps.
JUMP_STEPS = 12
MAX_SLOPE = 0.2


def pitch_features(samples: Floats, framing: FrameOptions) -> Floats:
    """Log pitch, voicing and the slope of the log pitch, at the centre of each frame of `framing`."""
    num_frames = framing.count(len(samples))
    own = replace(ANALYSIS, sample_frequency=framing.sample_frequency, frame_shift=framing.frame_shift)
    # Frames too near an end for the longer window copy the nearest one that has room.
    start = framing.centres(1)[0] - own.length // 2
    skipped = max(0, -(start // own.shift))
    scores = _comb_scores(samples[start + skipped * own.shift :], own)
    path, voicing = np.empty(len(scores), np.int64), np.empty(len(scores), np.float32)
    frames_per_reference = REFERENCE_SHIFT_MS / framing.frame_shift
    _best_path(scores, np.float32(STEP_COST * frames_per_reference), np.empty_like(scores[0]), path, voicing)

    frames, span = np.arange(num_frames) - skipped, max(1, round(frames_per_reference))
    before, now, after = (LOG_PITCHES[path.take(frames + lag, mode="clip")] for lag in (-span, 0, span))
    slope = np.clip(after - before, -MAX_SLOPE, MAX_SLOPE)
    return np.stack([now, voicing.take(frames, mode="clip"), slope], axis=1, dtype=np.float32)


def _comb_scores(samples: Floats, framing: FrameOptions) -> Floats:
    """Frames x candidates: the cosine between the compressed spectrum and each comb. There is always a row."""
    combs = _combs(framing)
    scores = np.zeros((max(1, framing.count(len(samples))), len(LOG_PITCHES)), np.float32)
    magnitudes = Spectra(framing.fft_size, power=False)
    for rows, frames, _ in frame_blocks(samples, framing, raw_energy=True):
        by_bin = np.sqrt(magnitudes(frames)[:, : len(combs)].swapaxes(0, 1), order="C").reshape(len(combs), -1)
        spectra = by_bin[:, : rows.stop - rows.start].T
        scores[rows] = spectra @ combs / (np.sqrt(np.einsum("ij,ij->i", spectra, spectra))[:, None] + 1e-9)
    return scores


@cache
def _combs(framing: FrameOptions) -> Floats:
    """Bins x candidates: peaks at the harmonics and troughs between them, fading with the harmonic's number."""
    hertz = np.fft.rfftfreq(framing.fft_size, 1 / framing.sample_frequency)
    hertz = hertz[hertz <= COMB_TOP_HZ, None]
    harmonic = hertz / np.exp(LOG_PITCHES)
    fading = np.minimum(1, (COMB_TOP_HZ - hertz) / COMB_TAPER_HZ) / np.sqrt(np.maximum(harmonic, 1))
    combs = np.cos(2 * np.pi * harmonic) * np.select([harmonic > 0.75, harmonic > 0.25], [fading, 0.5])
    combs -= combs.mean(axis=0)
    return (combs / np.linalg.norm(combs, axis=0)).astype(np.float32)


@kernel(fastmath=True)
def _best_path(scores: Floats, step_cost: np.float32, arrivals: Floats, path: Ints, voicing: Floats) -> None:
    """Turn `scores` into running totals, then trace back. Without back pointers the forward pass is pure SIMD."""
    num_frames, size = scores.shape
    for t in range(1, num_frames):
        previous, current = scores[t - 1], scores[t]
        best = previous[0]
        for k in range(size):
            best = max(best, previous[k])
        for k in range(size):
            previous[k] -= best  # Totals stay small, so single precision lasts for hours.
            arrivals[k] = max(previous[k], np.float32(-JUMP_STEPS * step_cost))
        voicing[t - 1] = best
        for steps in range(1, MAX_GLIDE + 1):
            cost, higher, rising = np.float32(steps * step_cost), previous[steps:], arrivals[steps:]
            for k in range(size - steps):
                arrivals[k] = max(arrivals[k], higher[k] - cost)
            for k in range(size - steps):
                rising[k] = max(rising[k], previous[k] - cost)
        for k in range(size):
            current[k] += arrivals[k]

    # A frame's own score is its total, with what was subtracted put back, less the best arrival.
    voicing[-1] = 0
    state = 0
    for k in range(size):
        if scores[-1, k] > scores[-1, state]:
            state = k
    for t in range(num_frames - 1, -1, -1):
        path[t] = state
        voicing[t] += scores[t, state]
        if t > 0:
            arrival = -2.0 * JUMP_STEPS * step_cost
            for k in range(size):
                steps = abs(k - path[t])
                total = scores[t - 1, k] - step_cost * (steps if steps <= MAX_GLIDE else JUMP_STEPS)
                if total > arrival:
                    arrival, state = total, k
            voicing[t] -= arrival
