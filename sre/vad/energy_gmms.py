"""The IIR system's detector: a likelihood ratio between two GMMs of the frame energy.

Energy has one dimension, so training runs on histograms, which add over recordings in any order.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from sre.arrays import Floats, Mask
from sre.errors import InputError

BIN_DECIBELS = 0.25
BIN_CENTRES = np.arange(0, 100, BIN_DECIBELS) + BIN_DECIBELS / 2
MIN_VARIANCE = 1.0
EM_PASSES = 20


@dataclass(frozen=True)
class EnergyGmms:
    """Each array is [2, components], in dB: row 0 models non-speech and row 1 speech."""

    kind: ClassVar[str] = "energy_gmms"
    weights: Floats
    means: Floats
    variances: Floats

    @cached_property
    def _bin_ratios(self) -> Floats:
        pause, speech = (
            np.logaddexp.reduce(_log_joint(*gmm), axis=1) for gmm in zip(self.weights, self.means, self.variances)
        )
        # Outside the two classes' means the ratio compares Gaussian tails, and might call the quietest frames speech.
        low, high = np.sort((self.weights * self.means).sum(axis=1))
        ratios = speech - pause
        below, above = low > BIN_CENTRES, high < BIN_CENTRES
        ratios[below] = np.minimum.accumulate(ratios[below][::-1])[::-1]
        ratios[above] = np.maximum.accumulate(ratios[above])
        return ratios

    def log_ratios(self, decibels: Floats) -> Floats:
        """ln p(energy | speech) - ln p(energy | non-speech)."""
        return np.interp(decibels, BIN_CENTRES, self._bin_ratios)


def _log_joint(weights: Floats, means: Floats, variances: Floats) -> Floats:
    """ln p(bin, component), [bins, components]."""
    return np.log(weights) - 0.5 * (np.log(2 * np.pi * variances) + (BIN_CENTRES[:, None] - means) ** 2 / variances)


def _fit(counts: Floats, components: int) -> tuple[Floats, Floats, Floats]:
    """EM on a histogram, from means at evenly spaced quantiles."""
    shares = counts / counts.sum()
    means = BIN_CENTRES[np.searchsorted(shares.cumsum(), (np.arange(components) + 0.5) / components)]
    spread = shares @ (BIN_CENTRES - shares @ BIN_CENTRES) ** 2
    weights, variances = np.full(components, 1 / components), np.full(components, spread / components + MIN_VARIANCE)
    for _ in range(EM_PASSES):
        joint = _log_joint(weights, means, variances)
        mass = shares[:, None] * np.exp(joint - np.logaddexp.reduce(joint, axis=1, keepdims=True))
        weights = mass.sum(axis=0)
        means = BIN_CENTRES @ mass / weights
        variances = np.maximum(BIN_CENTRES**2 @ mass / weights - means**2, MIN_VARIANCE)
    return weights, means, variances


def _histogram(decibels: Floats) -> Floats:
    bins = np.minimum(decibels / BIN_DECIBELS, len(BIN_CENTRES) - 1).astype(np.intp)
    return np.bincount(bins, minlength=len(BIN_CENTRES)).astype(np.float64)


def bootstrap_labels(decibels: Floats) -> Mask:
    """Fit two Gaussians to one recording; speech begins where, above the lower mean, the upper one takes over."""
    audible = decibels[decibels > 0]  # Digital silence would claim a class for itself.
    weights, means, variances = _fit(_histogram(audible), 2)
    upper_wins = _log_joint(weights, means, variances).argmax(axis=1) == means.argmax()
    boundary = BIN_CENTRES[upper_wins & (means.min() < BIN_CENTRES)].min(initial=means.max())
    return decibels > boundary


def class_histograms(decibels: Floats, is_speech: Mask) -> Floats:
    """One recording's training statistics, [2, bins]."""
    return np.stack([_histogram(decibels[~is_speech]), _histogram(decibels[is_speech])])


def train_energy_gmms(histograms: Floats, components: int) -> EnergyGmms:
    for name, counts in zip(("non-speech", "speech"), histograms):
        if not counts.any():
            raise InputError(f"there are no {name} frames to train the VAD on; give audio with speech and pauses")
    return EnergyGmms(*map(np.stack, zip(*(_fit(counts, components) for counts in histograms))))
