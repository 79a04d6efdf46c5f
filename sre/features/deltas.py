"""Regression coefficients over time."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from sre.arrays import Floats
from sre.errors import InputError, parameter

MAX_DELTA_ORDER = 8
MAX_DELTA_WINDOW = 100


@dataclass(frozen=True)
class DeltaOptions:
    delta_order: Annotated[int, "Number of orders of deltas to append"] = 2
    delta_window: Annotated[int, "Frames on each side of a delta's centre"] = 2
    delta_edges: Annotated[
        Literal["kaldi", "htk"], "At the ends, Kaldi repeats the static frames and HTK those of the order before"
    ] = "kaldi"

    def __post_init__(self) -> None:
        if not 0 <= self.delta_order <= MAX_DELTA_ORDER:
            raise InputError(f"{parameter('delta_order')} must lie between 0 and {MAX_DELTA_ORDER}")
        if not 1 <= self.delta_window <= MAX_DELTA_WINDOW:
            raise InputError(f"{parameter('delta_window')} must lie between 1 and {MAX_DELTA_WINDOW}")


def add_deltas(feats: Floats, options: DeltaOptions) -> Floats:
    """The features, followed in each row by each order of their deltas."""
    if options.delta_order == 0 or len(feats) == 0:
        return np.tile(feats, options.delta_order + 1) if options.delta_order else feats
    window = options.delta_window
    orders = [feats]
    track = _repeat_ends(feats, options.delta_order * window)
    for remaining in reversed(range(options.delta_order)):
        track = _regress(track, window)
        margin = remaining * window
        orders.append(track[margin : margin + len(feats)])
        if options.delta_edges == "htk":
            track[:margin], track[margin + len(feats) :] = orders[-1][0], orders[-1][-1]
    return np.hstack(orders)


def _repeat_ends(feats: Floats, count: int) -> Floats:
    return np.concatenate([feats[:1].repeat(count, axis=0), feats, feats[-1:].repeat(count, axis=0)])


def _regress(track: Floats, window: int) -> Floats:
    """The slope at each frame that has `window` frames on both sides."""
    size = len(track) - 2 * window
    slope = track[window + 1 :][:size] - track[window - 1 :][:size]
    for k in range(2, window + 1):
        slope += k * (track[window + k :][:size] - track[window - k :][:size])
    slope /= 2 * sum(k * k for k in range(1, window + 1))
    return slope
