"""Cutting a signal into windowed frames: the one framing that every front end uses."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Literal

import numpy as np
import xxhash

from sre.arrays import Floats, Ints
from sre.errors import InputError
from sre.jit import kernel

MAX_RATE = 768_000
MAX_FRAME_SAMPLES = 1 << 15
BLOCK_SAMPLES = 1 << 17  # Few enough for the cache, and enough to repay the calls.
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
    """Yield (rows, windowed frames padded to the FFT size, their energies). Each block overwrites the one before.

    The raw energy is taken before pre-emphasis and windowing.
    """
    samples = np.require(samples, np.float32, ["C", "W"])
    num_frames = options.count(len(samples))
    if num_frames == 0:
        return
    noise, noise_starts = _dither(samples, num_frames, options)
    signal = _reflected(samples, num_frames, options)
    window = _window(options)
    block_size = min(num_frames, BLOCK_SAMPLES // options.fft_size)
    frames = np.zeros((block_size, options.fft_size), np.float32)
    energies = np.empty(block_size, np.float32)
    scratch = np.empty(options.length, np.float32)
    emphasis = np.float32(options.preemphasis_coefficient)
    for start in range(0, num_frames, block_size):
        size = min(block_size, num_frames - start)
        block = frames[:size]
        _cut_frames(
            signal[start * options.shift :],
            options.shift,
            noise,
            noise_starts[start:],
            options.remove_dc_offset,
            emphasis,
            window,
            scratch,
            block,
            energies,
        )
        yield slice(start, start + size), block, energies[:size] if raw_energy else np.vecdot(block, block)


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


@kernel(fastmath=True)
def _cut_frames(
    signal: Floats,
    shift: int,
    noise: Floats,
    noise_starts: Ints,
    remove_dc: bool,
    emphasis: np.float32,
    window: Floats,
    scratch: Floats,
    frames: Floats,
    energies: Floats,
) -> None:
    length = len(window)
    for t in range(len(frames)):
        # Indexing slices from zero spares numba's test for negative indices, which would prevent SIMD.
        source, dither, frame = signal[t * shift :], noise[noise_starts[t] :], frames[t]
        total = np.float32(0)
        for i in range(length):
            scratch[i] = source[i] + dither[i]
            total += scratch[i]
        mean = np.float32(total / length if remove_dc else 0)
        energy = np.float32(0)
        for i in range(length):
            scratch[i] -= mean
            energy += scratch[i] * scratch[i]
        energies[t] = energy
        frame[0] = (scratch[0] - emphasis * scratch[0]) * window[0]
        for i in range(length - 1):
            frame[i + 1] = (scratch[i + 1] - emphasis * scratch[i]) * window[i + 1]
