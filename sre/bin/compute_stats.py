"""Compute each recording's Baum-Welch statistics against a UBM.

A record has a row for each Gaussian: its occupancy, then its first-order statistics, centred on its mean and divided by
its standard deviations. A recording without frames gets zeros. Further pairs of tables may follow the first.
"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from sre.cli import program
from sre.io.models import Stored, load_model
from sre.io.tables import WHOLE, Part
from sre.models.gmm.diagonal import DiagGmm
from sre.models.gmm.soft import SoftGmm
from sre.system.table_batches import apply_extractors, in_pairs


@program
def main(
    ubm: Path,
    feats_rspecifier: str,
    stats_wspecifier: str,
    *more: Annotated[str, "[<feats-rspecifier> <stats-wspecifier>]..."],
    exact: Annotated[bool, "Use exact posteriors, without Gaussian selection or pruning; slower"] = False,
    part: Part = WHOLE,
) -> None:
    stored: Stored[Any] = load_model(ubm, DiagGmm, SoftGmm)
    stored = replace(stored, model=stored.model.with_exact_posteriors(exact))
    apply_extractors([stored], in_pairs([feats_rspecifier, stats_wspecifier, *more]), part)


if __name__ == "__main__":
    main()
