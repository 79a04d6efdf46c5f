"""Cutting a signal into windowed frames: the one framing that every front end uses."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Literal

import numpy as np
import xxhash

from sre.arrays import Floats, Ints
from sre.errors import InputError
from sre.features.spectrum import LANES, aligned_empty
from sre.jit import kernel

MAX_RATE = 768_000
MAX_FRAME_SAMPLES = 1 << 15
BLOCK_SAMPLES = 1 << 16  # Few enough for the cache, and enough to repay the calls.
NOISE_SAMPLES = 1 << 16

WindowType = Literal["povey", "hamming", "hanning", "rectangular", "sine", "blackman"]


@dataclass(frozen=True)
class FrameOptions:
    """Kaldi's framing options, with Kaldi's defaults."""

    sample_frequency: Annotated[float, "Sampling rate of the analysis in Hz"] = 16000.0
    frame_length: Annotated[float, "Frame length in milliseconds"] = 25.0
    frame_shift: Annotated[float, "Frame shift in milliseconds"] = 10.0
    dither: Annotated[float, "Standard deviation of added noise, which is seeded by the samples"] = 1.0
    remove_dc_offset: Annotated[bool, "Subtract each frame's mean"] = True
    preemphasis_coefficient: Annotated[float, "Pre-emphasis coefficient"] = 0.97
    window_type: Annotated[WindowType, "Window shape"] = "povey"
    blackman_coeff: Annotated[float, "Constant term of the Blackman window"] = 0.42
    round_to_power_of_two: Annotated[bool, "Pad each frame with zeros to a power of two before the FFT"] = True
    snip_edges: Annotated[bool, "Keep only whole frames; if false, reflect the signal at its ends"] = True

    def __post_init__(self) -> None:
        if not 1 <= self.sample_frequency <= MAX_RATE:
            raise InputError(f"--sample-frequency must lie between 1 and {MAX_RATE} Hz")
        if not 2 <= self._samples_in(self.frame_length) <= MAX_FRAME_SAMPLES:
            raise InputError(f"--frame-length must span 2 to {MAX_FRAME_SAMPLES} samples; it is in milliseconds")
        if not 1 <= self._samples_in(self.frame_shift) <= MAX_FRAME_SAMPLES:
            raise InputError(f"--frame-shift must span 1 to {MAX_FRAME_SAMPLES} samples; it is in milliseconds")
        if not 0 <= self.preemphasis_coefficient <= 1:
            raise InputError("--preemphasis-coefficient must lie between 0 and 1")
        if not 0 <= self.blackman_coeff <= 1:
            raise InputError("--blackman-coeff must lie between 0 and 1")
        if not 0 <= self.dither <= 32768:
            raise InputError("--dither must lie between 0 and 32768")

    def _samples_in(self, milliseconds: float) -> float:
        return self.sample_frequency * 0.001 * milliseconds

    @property
    def length(self) -> int:
        """Samples in a frame."""
        return int(self._samples_in(self.frame_length))

    @property
    def shift(self) -> int:
        """Samples from one frame to the next."""
        return int(self._samples_in(self.frame_shift))

    @property
    def fft_size(self) -> int:
        return 1 << (self.length - 1).bit_length() if self.round_to_power_of_two else self.length

    @property
    def first_sample(self) -> int:
        return 0 if self.snip_edges else self.shift // 2 - self.length // 2

    def count(self, num_samples: int) -> int:
        """The number of frames in a signal."""
        if self.snip_edges:
            return max(0, 1 + (num_samples - self.length) // self.shift)
        return (num_samples + self.shift // 2) // self.shift

    def centres(self, num_frames: int) -> Ints:
        """The middle sample of each frame."""
        return self.first_sample + self.length // 2 + self.shift * np.arange(num_frames)


def frame_blocks(samples: Floats, options: FrameOptions, raw_energy: bool) -> Iterator[tuple[slice, Floats, Floats]]:
    """Yield (frame numbers, windowed frames padded to the FFT size, their energies). Each block overwrites the last.

    A frame is a column, so that whatever is done to each frame is a vector operation on the rows. The columns come in
    whole multiples of LANES; those past the last frame mean nothing. The raw energy is taken before pre-emphasis and
    windowing.
    """
    samples = np.require(samples, np.float32, ["C", "W"])
    num_frames, length, shift = options.count(len(samples)), options.length, options.shift
    if num_frames == 0:
        return
    noise, noise_starts = _dither(samples, num_frames, options)
    signal = _reflected(samples, num_frames, options)
    # An odd multiple spreads the rows over the sets of the cache.
    width = LANES * (min(num_frames // LANES, BLOCK_SAMPLES // (length * LANES)) | 1)
    # Only dither makes frames differ where they overlap. Without it, each sample is moved into a column just once.
    period = length if options.dither else min(shift, length)
    frames, folded = aligned_empty(options.fft_size, width), aligned_empty(period, width + length // period)
    frames[length:] = 0
    means, energies = np.empty((2, width), np.float32)
    shaping = options.remove_dc_offset, np.float32(options.preemphasis_coefficient), _window(options)
    for start in range(0, num_frames, width):
        size = min(width, num_frames - start)
        _fold(signal[start * shift :], shift, noise, noise_starts[start:], folded)
        _shape(folded, *shaping, means, frames, energies)
        if not raw_energy:
            np.einsum("it,it->t", frames, frames, out=energies)
        yield slice(start, start + size), frames, energies[:size]


def _reflected(samples: Floats, num_frames: int, options: FrameOptions) -> Floats:
    """The signal from the first sample of the first frame to at least the last sample of the last."""
    if options.snip_edges:
        return samples
    before = max(0, -options.first_sample)
    after = max(0, options.first_sample + (num_frames - 1) * options.shift + options.length - len(samples))
    return np.pad(samples, (before, after), "symmetric")[before + options.first_sample :]


def _dither(samples: Floats, num_frames: int, options: FrameOptions) -> tuple[Floats, Ints]:
    """A stretch of noise, and where each frame's share starts: fresh normal deviates would cost more than the FFT."""
    if options.dither == 0:
        return np.zeros(options.length, np.float32), np.zeros(num_frames, np.int64)
    random = np.random.default_rng(xxhash.xxh3_64_intdigest(samples.data))
    return _noise(options.dither), random.integers(NOISE_SAMPLES, size=num_frames)


@cache
def _noise(deviation: float) -> Floats:
    return deviation * np.random.default_rng(0).standard_normal(NOISE_SAMPLES + MAX_FRAME_SAMPLES, np.float32)


@cache
def _window(options: FrameOptions) -> Floats:
    phase = np.linspace(0, 2 * np.pi, options.length)
    hann = 0.5 - 0.5 * np.cos(phase)
    shapes = {
        "povey": hann**0.85,
        "hamming": 0.08 + 0.92 * hann,
        "hanning": hann,
        "rectangular": np.ones_like(phase),
        "sine": np.sin(phase / 2),
        "blackman": hann + (0.5 - options.blackman_coeff) * (np.cos(2 * phase) - 1),
    }
    return shapes[options.window_type].astype(np.float32)


# Indexing slices from zero spares numba's test for negative indices, which would prevent SIMD.


@kernel(fastmath=True)
def _fold(signal: Floats, shift: int, noise: Floats, noise_starts: Ints, folded: Floats) -> None:
    """Column t gets the dithered samples from the start of frame t on."""
    for t in range(folded.shape[1]):
        source, dither = signal[t * shift :], noise[noise_starts[min(t, len(noise_starts) - 1)] :]
        present = min(len(source), len(folded))
        for i in range(present):
            folded[i, t] = source[i] + dither[i]
        for i in range(present, len(folded)):
            folded[i, t] = 0


@kernel(fastmath=True)
def _shape(
    folded: Floats,
    remove_dc: bool,
    emphasis: np.float32,
    window: Floats,
    means: Floats,
    frames: Floats,
    energies: Floats,
) -> None:
    """A frame that is longer than its column of `folded` goes on in the next."""
    length, width, period = len(window), frames.shape[1], len(folded)
    for t in range(width):
        means[t] = energies[t] = 0
    if remove_dc:
        for i in range(length):
            samples = folded[i % period, i // period :]
            for t in range(width):
                means[t] += samples[t]
        for t in range(width):
            means[t] /= length
    for i in range(length):
        j, row, gain = max(i - 1, 0), frames[i], window[i]
        samples, before = folded[i % period, i // period :], folded[j % period, j // period :]
        for t in range(width):
            value = samples[t] - means[t]
            energies[t] += value * value
            row[t] = (value - emphasis * (before[t] - means[t])) * gain
