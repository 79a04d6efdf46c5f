"""Pitch tracking by a harmonic comb and the Viterbi algorithm. It needs no fundamental, which telephones remove."""

from dataclasses import replace
from functools import cache

import numpy as np

from sre.arrays import Floats, Ints
from sre.features.framing import FrameOptions, frame_blocks
from sre.features.spectrum import Spectra, aligned_empty
from sre.jit import LANES, kernel, simd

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
    padded = np.empty(len(LOG_PITCHES) + 2 * MAX_GLIDE, np.float32)
    _best_path(scores, np.float32(STEP_COST * frames_per_reference), padded, path, voicing)

    frames, span = np.arange(num_frames) - skipped, max(1, round(frames_per_reference))
    before, now, after = (LOG_PITCHES[path.take(frames + lag, mode="clip")] for lag in (-span, 0, span))
    slope = np.clip(after - before, -MAX_SLOPE, MAX_SLOPE)
    return np.stack([now, voicing.take(frames, mode="clip"), slope], axis=1, dtype=np.float32)


def _comb_scores(samples: Floats, framing: FrameOptions) -> Floats:
    """Frames x candidates: the cosine between the compressed spectrum and each comb. There is always a row."""
    combs = _combs(framing)
    scores = np.zeros((max(1, framing.count(len(samples))), len(LOG_PITCHES)), np.float32)
    spectra = Spectra(framing.fft_size, power=True)
    for rows, frames, _ in frame_blocks(samples, framing, raw_energy=True):
        roots = aligned_empty(len(combs), len(frames) * LANES)
        _unit_roots(spectra(frames), roots)
        np.matmul(roots[:, : rows.stop - rows.start].T, combs, out=scores[rows])
    return scores


@kernel
def _unit_roots(powers: Floats, roots: Floats) -> None:
    """From tiles to bins x frames: the fourth roots of the lowest bins, scaled to unit length.

    powers: tiles x at least len(roots) x LANES
    roots: bins x (tiles * LANES), since the last tile is stored whole
    """
    for tile in range(len(powers)):
        squares = simd.filled(0)
        for k in range(len(roots)):
            square = simd.sqrt(simd.load(powers, (tile * powers.shape[1] + k) * LANES))
            simd.store(roots, k * roots.shape[1] + tile * LANES, simd.sqrt(square))
            squares += square
        scale = 1 / (simd.sqrt(squares) + 1e-9)
        for at in range(tile * LANES, roots.size, roots.shape[1]):
            simd.store(roots, at, simd.load(roots, at) * scale)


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
def _best_path(scores: Floats, step_cost: np.float32, padded: Floats, path: Ints, voicing: Floats) -> None:
    """Turn `scores` into running totals, then trace back. Without back pointers the forward pass is pure SIMD.

    scores: frames x candidates, with at least one frame; the candidates are a multiple of LANES
    padded: scratch, candidates + 2 * MAX_GLIDE
    path, voicing: frames
    """
    num_frames, size = scores.shape
    jump = np.float32(-JUMP_STEPS * step_cost)
    padded[:] = jump
    for t in range(1, num_frames):
        previous, highest = (t - 1) * size, simd.load(scores, (t - 1) * size)
        for k in range(0, size, LANES):
            highest = simd.maximum(highest, simd.load(scores, previous + k))
        simd.store(padded, MAX_GLIDE, highest)
        voicing[t - 1] = best = padded[MAX_GLIDE : MAX_GLIDE + LANES].max()
        for k in range(0, size, LANES):
            totals = simd.load(scores, previous + k) - best  # They stay small, so single precision lasts for hours.
            simd.store(scores, previous + k, totals)
            simd.store(padded, MAX_GLIDE + k, totals)
        for k in range(0, size, LANES):
            arrivals = simd.maximum(simd.load(padded, MAX_GLIDE + k), jump)
            for steps in range(1, MAX_GLIDE + 1):
                lower, higher = simd.load(padded, MAX_GLIDE + k - steps), simd.load(padded, MAX_GLIDE + k + steps)
                arrivals = simd.maximum(arrivals, simd.maximum(lower, higher) - steps * step_cost)
            simd.store(scores, t * size + k, simd.load(scores, t * size + k) + arrivals)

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
            for k in range(max(0, path[t] - MAX_GLIDE), min(size, path[t] + MAX_GLIDE + 1)):
                total = scores[t - 1, k] - step_cost * abs(k - path[t])
                if total > arrival:
                    arrival, state = total, k
            if arrival < -JUMP_STEPS * step_cost:  # A jump comes from the best candidate, whose total is 0.
                arrival = -1.0 * JUMP_STEPS * step_cost
                for k in range(size - 1, -1, -1):
                    if scores[t - 1, k] == 0:
                        state = k
            voicing[t] -= arrival
