"""AMR voice activity detection, option 1 (3GPP TS 26.094): sub-band levels against their background estimates."""

import numpy as np

from sre.arrays import Floats, Mask
from sre.jit import kernel
from sre.vad.amr_analysis import DELAY, FRAME, HISTORY, Pitch, analyse_pitch, preprocess

BANDS = 9
FIFTH_ORDER = (0.670013, 0.195007)  # All-pass coefficients for the even and the odd samples.
THIRD_ORDER = 0.407806
QUIET_POWER, PITCH_POWER = 15000, 343040
INITIAL_LEVEL = 150.0


def amr1_flags(samples: Floats) -> Mask:
    """One flag per 20 ms of 8 kHz samples on the int16 scale."""
    signal = preprocess(samples)
    delayed = signal[HISTORY - DELAY : -DELAY].reshape(-1, FRAME)
    powers = 2 * np.einsum("ij,ij->i", delayed, delayed)
    pitch = analyse_pitch(signal)
    # The encoder analyses a frame after the decision on it, so each decision sees the frame before.
    complexity = np.concatenate([[0.4], pitch.complexity[:-1]])
    flags = np.empty(len(powers), bool)
    voiced = np.concatenate([[False], _steady_lags(pitch)[:-1]]) & (powers >= PITCH_POWER)
    tones = np.concatenate([[[False, False]], pitch.tones[:-1]])
    quiet = powers < QUIET_POWER
    background, average = np.full((2, BANDS), INITIAL_LEVEL)
    _decide(_band_levels(signal[HISTORY:]), quiet, voiced, tones, complexity, background, average, flags)
    return flags


def _steady_lags(pitch: Pitch) -> Mask:
    """Whether the four newest half-frame lags each lie within 3 samples of the one before."""
    near = np.abs(np.diff(pitch.lags.ravel(), prepend=0)) < 4
    steady = near[::2] & near[1::2]
    return steady & np.concatenate([[False], steady[:-1]])


def _band_levels(signal: Floats) -> Floats:
    """[1 + frames, BANDS]; row 0 stands for the time before the signal."""

    def split(band: Floats, fifth_order: bool, gain: float = 0.5) -> Floats:
        halves = np.empty((2, len(band) // 2), np.float32)
        _split(band, fifth_order, gain, halves[0], halves[1])
        return halves

    frames = len(signal) // FRAME
    levels = np.full((1 + frames, BANDS), INITIAL_LEVEL, np.float32)

    def measure(index: int, band: Floats, weight: int = 2) -> None:
        magnitudes = np.abs(band, out=band).reshape(frames, -1)
        size = magnitudes.shape[1]
        last_fifth = (np.arange(size) >= size - size // 5).astype(np.float32)
        sums = magnitudes @ np.ones(size, np.float32)
        sums[1:] += (magnitudes @ last_fifth)[:-1]
        levels[1:, index] = np.minimum(weight * sums, 32767)

    # Decimation mirrors the upper half of a band, so the order of the halves alternates.
    low, high = split(signal, True, 0.25)
    high_low, high_high = split(high, True)
    measure(8, high_low, weight=1)
    for index, band in zip((6, 7), split(high_high, False)):
        measure(index, band)
    low_low, low_high = split(low, True)
    for index, band in zip((5, 4), split(low_high, False)):
        measure(index, band)
    for indices, parent in zip(((0, 1), (3, 2)), split(low_low, False)):
        for index, band in zip(indices, split(parent, False)):
            measure(index, band)
    return levels


@kernel(fastmath={"contract"})
def _split(band: Floats, fifth_order: bool, gain: float, low: Floats, high: Floats) -> None:
    """A half-band filter pair made of first-order all-passes, (c + 1/z) / (1 + c/z), at the halved rate."""
    even_c, odd_c = FIFTH_ORDER if fifth_order else (0.0, THIRD_ORDER)
    even_state = odd_state = 0.0
    for n in range(len(low)):
        even_new = band[np.uint64(2 * n)] - even_c * even_state
        odd_new = band[np.uint64(2 * n + 1)] - odd_c * odd_state
        even = even_state + even_c * even_new if fifth_order else even_new
        odd = odd_state + odd_c * odd_new
        low[n], high[n] = gain * (even + odd), gain * (even - odd)
        even_state, odd_state = even_new, odd_new


@kernel
def _push(history: int, flag: bool) -> int:
    """Histories are bit fields, with the newest flag lowest."""
    return (history << 1 | flag) & 0xFFFF


@kernel
def _all_set(history: int, count: int) -> bool:
    return ~history & ((1 << count) - 1) == 0


@kernel
def _decide(
    levels: Floats,
    quiet: Mask,
    voiced: Mask,
    tones: Mask,
    complexity: Floats,
    background: Floats,
    average: Floats,
    flags: Mask,
) -> None:
    raw_history = pitch_history = tone_history = high_history = low_history = 0
    stationary_wait = burst = hangover = complex_frames = complex_hangover = 0
    correlation = 0.4
    for t in range(len(flags)):
        pitch_history = _push(pitch_history, voiced[t])
        tone_history = _push(_push(tone_history, tones[t, 0]), tones[t, 1])
        if quiet[t]:
            low_history &= ~1

        noise = snr = change = 0.0
        for b in range(BANDS):
            noise += background[b] / 8
            snr += (levels[t + 1, b] / background[b]) ** 2
            now, usual = max(levels[t + 1, b], 184.0), max(average[b], 184.0)
            change += max(now, usual) / min(now, usual)
        raw = 512 * snr / BANDS > max(720.0, 1260 - 540 * noise / 6300)
        raw_history = _push(raw_history, raw)

        rate = 0.08 if correlation < 0.6 else 0.2 if complexity[t] < correlation else 0.02
        correlation = 0.4 if quiet[t] else max(0.4, correlation + rate * (complexity[t] - correlation))
        high_history, low_history = _push(high_history, correlation > 0.6), _push(low_history, correlation > 0.5)
        complex_frames = complex_frames + 1 if correlation > 0.7 else 0

        if _all_set(high_history, 8) or _all_set(low_history, 15):
            stationary_wait = max(stationary_wait, 5)
        if _all_set(pitch_history, 2) or _all_set(tone_history, 5) or _all_set(~raw_history, 8) or change > 15.625:
            stationary_wait = 20
        elif raw:
            stationary_wait = max(0, stationary_wait - 1)

        averaging = 1.0 if stationary_wait == 20 else 0.1 if raw else 0.5
        if complex_hangover == 0 and _all_set(~(raw_history | pitch_history), 4):
            up, down, creep = 0.05, 0.064, 2.0
        elif complex_hangover == 0 and stationary_wait == 0:
            up, down, creep = 0.015, 0.057, 2.0
        else:
            up, down, creep = 0.0, 0.05, 0.0
        for b in range(BANDS):
            average[b] += averaging * (levels[t + 1, b] - average[b])
            gap = levels[t, b] - background[b]
            background[b] = min(16000.0, max(40.0, background[b] + (down * gap - 2 if gap < 0 else up * gap + creep)))

        if complex_frames > 100:
            complex_hangover = 250
        flags[t] = True
        if quiet[t]:
            burst = hangover = complex_hangover = complex_frames = 0
            flags[t] = False
        elif complex_hangover > 0:
            burst, complex_hangover = 4, complex_hangover - 1
        elif _all_set(~(raw_history >> 1), 10) and correlation > 0.65:
            pass
        elif raw:
            burst += 1
            if burst >= (4 if noise > 100 else 5):
                hangover = 7 if noise > 100 else 4
        else:
            flags[t] = hangover > 0
            burst, hangover = 0, max(0, hangover - 1)
