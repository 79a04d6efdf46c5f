"""Normalise the mean, and if asked the variance, of each utterance's features.

With --cmn-window the statistics come from a sliding window, as in Kaldi's apply-cmvn-sliding.
"""

from typing import Annotated

from sre.arrays import Floats
from sre.cli import program
from sre.cli.feature_tables import transform_table
from sre.features.normalisation import check_window, normalise, normalise_sliding


@program
def main(
    feats_rspecifier: str,
    feats_wspecifier: str,
    *,
    norm_vars: Annotated[bool, "Normalise the variance too"] = False,
    cmn_window: Annotated[int, "Frames in the sliding window; 0 for the whole utterance"] = 0,
    center: Annotated[bool, "Centre the window on the frame; if false, it ends there"] = False,
    min_cmn_window: Annotated[int, "Frames in the first window, if it is not centred"] = 100,
) -> None:
    if cmn_window:
        check_window("cmn_window", cmn_window)
        check_window("min_cmn_window", min_cmn_window)

    def transform(key: str, feats: Floats) -> Floats:
        if cmn_window:
            return normalise_sliding(feats, norm_vars, cmn_window, center, min_cmn_window)
        return normalise(feats, norm_vars)

    settings = norm_vars, cmn_window, center, min_cmn_window
    transform_table(feats_rspecifier, feats_wspecifier, transform, "cmvn", settings)


if __name__ == "__main__":
    main()
