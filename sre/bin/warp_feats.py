"""Warp each column of the features to a standard normal distribution over a sliding window."""

from typing import Annotated

from sre.cli import program
from sre.cli.feature_tables import transform_table
from sre.features.normalisation import check_window
from sre.features.warping import warp


@program
def main(
    feats_rspecifier: str, feats_wspecifier: str, *, warp_window: Annotated[int, "Frames in the window"] = 301
) -> None:
    check_window("warp_window", warp_window)
    transform_table(feats_rspecifier, feats_wspecifier, lambda _, feats: warp(feats, warp_window), "warp", warp_window)


if __name__ == "__main__":
    main()
