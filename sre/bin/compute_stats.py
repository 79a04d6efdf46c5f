"""Compute each recording's Baum-Welch statistics against a UBM.

A record has a row for each Gaussian: its occupancy, then its first-order statistics, centred on its mean and divided by
its standard deviations. A recording without frames gets zeros. Further pairs of tables may follow the first.
"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from sre.cli import program
from sre.io.models import load_model
from sre.io.tables import WHOLE, Part
from sre.models.gmm import DiagGmm
from sre.pipeline.apply import apply_extractor, in_pairs


@program
def main(
    ubm: Path,
    feats_rspecifier: str,
    stats_wspecifier: str,
    *more: Annotated[str, "[<feats-rspecifier> <stats-wspecifier>]..."],
    exact: Annotated[bool, "Use exact posteriors, without Gaussian selection or pruning; slower"] = False,
    part: Part = WHOLE,
) -> None:
    stored = load_model(ubm, DiagGmm)
    pairs = in_pairs([feats_rspecifier, stats_wspecifier, *more])
    apply_extractor(replace(stored, model=replace(stored.model, exact=exact)), pairs, part)


if __name__ == "__main__":
    main()
