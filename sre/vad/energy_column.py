"""Whether the first column of some features is a log energy or C0, as Kaldi's detector assumes. Tables do not say."""

import numpy as np

from sre.arrays import Floats, Mask

_LOWEST_LOG_ENERGY, _HIGHEST_LOG_ENERGY = -16.5, 32  # of a frame of 16-bit samples; C0 runs further either way
_LEAST_FRAMES, _LEAST_COLUMNS = 20, 4  # Less shows nothing.
_HIGHEST_C0 = 1000
_LOWEST_BANDS = 12
_SPEECH_LOG_ENERGY, _SPEECH_C0 = 12, 55  # Quiet speech reaches these.
_NOISE_C0 = 15  # Even dither exceeds it.
_WIDEST_LOG_ENERGY = 4  # the standard deviation in audio that has no digital silence: 17 dB
_LOWEST_16_BIT_THRESHOLD = 1  # Whoever sets a lower one knows that the energy has another scale.


def missing_energy(feats: Floats, threshold: float) -> str:
    """What shows that the first column holds nothing that this threshold suits; "" if nothing does."""
    if len(feats) < _LEAST_FRAMES or feats.shape[1] < _LEAST_COLUMNS:
        return ""
    feats = feats.astype(np.float64)
    if feats[:, 0].max() > _HIGHEST_C0:
        return "its values are too large for logarithms"
    # Digital silence puts a log energy on its floor, the lowest value.
    sounding = feats[feats[:, 0] > feats[:, 0].min() + 0.01 * np.ptp(feats[:, 0])]
    if len(sounding) < _LEAST_FRAMES:
        return ""
    if _is_filter_bank(sounding):
        return "it looks like the lowest band of a filter bank"
    if _has_energy_last(sounding):
        return "a later column looks like it, as in HTK's order"
    if threshold < _LOWEST_16_BIT_THRESHOLD:
        return ""
    is_centred = np.abs(feats.mean(axis=0)) <= 0.25 * feats.std(axis=0)
    if is_centred[0] and is_centred.mean() > 0.9:
        return "every column has a mean near 0, as after normalisation"
    if not _has_16_bit_scale(sounding[:, 0]):
        low, high = np.percentile(sounding[:, 0], [5, 95])
        return f"it runs from {low:.1f} to {high:.1f}, like a higher cepstrum or a rescaled energy"
    return ""


def passes_pauses(column: Floats, flags: Mask) -> bool:
    """Whether nearly every frame passes although the column varies more, or lies higher, than a log energy does."""
    return bool(flags.mean() > 0.9 and (column.max() > _HIGHEST_LOG_ENERGY or column.std() > _WIDEST_LOG_ENERGY))


def _has_16_bit_scale(column: Floats) -> bool:
    """Only pauses below the least significant bit take a log energy or C0 low, and then speech takes it high."""
    low, high = np.percentile(column, [5, 95])
    if column.max() > _HIGHEST_LOG_ENERGY and low < _NOISE_C0:
        return bool(high > _SPEECH_C0)
    if low < 0:
        return bool(high > _SPEECH_LOG_ENERGY and column.min() > _LOWEST_LOG_ENERGY)
    return bool(high > 3 or column.std() < 0.15)  # Only silence, which is steady, has so low a C0 in PLP.


def _is_filter_bank(feats: Floats) -> bool:
    """Neighbouring bands rise and fall together. An energy before them lies above the first, or follows their sum."""
    means, deviations = feats.mean(axis=0), feats.std(axis=0)
    standard = (feats - means) / np.maximum(deviations, 1e-9)
    together = (standard[:, 1:] * standard[:, :-1]).mean(axis=0) > 0.4
    lowest = together[: max(_LOWEST_BANDS, len(together) // 4)]  # The higher bands of upsampled audio are empty.
    if lowest.mean() < 0.8 or np.abs(np.diff(means[1:])).mean() > 1 + 0.3 * np.median(deviations):
        return False
    total = np.logaddexp.reduce(feats[:, 1:], axis=1)
    return bool(means[0] < means[1] + 1 and (feats[:, 0] - total).std() > 0.5)


def _has_energy_last(feats: Floats) -> bool:
    """Among cepstra, which change sign, the last static column stays in the range of a log energy."""
    if feats[:, 0].std() < _WIDEST_LOG_ENERGY:
        return False
    low, high = np.percentile(feats, [1, 99], axis=0)
    could_be = (low > 3) & (high < _HIGHEST_LOG_ENERGY) & (feats.std(axis=0) > 1)
    dim = feats.shape[1]
    lasts = [dim // blocks - 1 for blocks in (1, 2, 3) if dim % blocks == 0 and dim // blocks >= _LEAST_COLUMNS]
    return bool(could_be[lasts].any() and np.median(low) < 0)
