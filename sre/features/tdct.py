"""The temporal DCT: the slow movement of each feature over a block of frames."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sre.arrays import Floats, Mask
from sre.errors import InputError, parameter
from sre.features.cepstra import dct_basis

MAX_BLOCK_FRAMES = 256


@dataclass(frozen=True)
class TdctOptions:
    tdct_frames: Annotated[int, "Frames in a block (TDCT)"] = 8
    tdct_terms: Annotated[int, "DCT terms kept of each feature, counting the constant one (TDCT)"] = 3
    tdct_speech_share: Annotated[float, "Keep a block if more than this share of it is speech (TDCT)"] = 0.4

    def __post_init__(self) -> None:
        if not 1 <= self.tdct_terms <= self.tdct_frames <= MAX_BLOCK_FRAMES:
            raise InputError(
                f"{parameter('tdct_terms')} must lie between 1 and "
                f"{parameter('tdct_frames')}, which is at most {MAX_BLOCK_FRAMES}"
            )
        if not 0 <= self.tdct_speech_share < 1:
            raise InputError(f"{parameter('tdct_speech_share')} must be at least 0 and below 1")


def temporal_dct(feats: Floats, options: TdctOptions) -> Floats:
    """A row for each whole block, advancing by one frame: term 0 of every feature, then term 1, and so on."""
    size, dim = options.tdct_frames, options.tdct_terms * feats.shape[1]
    if len(feats) < size:
        return np.empty((0, dim), feats.dtype)
    basis = (dct_basis(size, options.tdct_terms).T * np.hamming(size)).astype(feats.dtype, order="C")
    blocks = sliding_window_view(feats, size, axis=0).transpose(0, 2, 1)
    return (basis @ blocks).reshape(-1, dim)


def speech_blocks(speech: Mask, options: TdctOptions) -> Mask:
    """Which rows of `temporal_dct` count as speech, given a flag for each frame."""
    totals = np.concatenate([[0], np.cumsum(speech)])
    size = options.tdct_frames
    return (totals[size:] - totals[:-size]) / size > options.tdct_speech_share
