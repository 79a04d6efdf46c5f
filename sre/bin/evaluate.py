"""Measure a score list against a key: EER, detection costs and Cllr.

<trials> holds `model test target|nontarget` and <scores> holds `model test score`, in any order. Every trial needs a
score; other scores are ignored. The EER is that of the ROC's convex hull, in percent, and costs are normalised.
Actual DCF and Cllr mean something only if the scores are calibrated natural-log likelihood ratios. Higher must mean the
same speaker; scores that look reversed, as distances do, are measured as they are, with a warning.
"""

from dataclasses import asdict
from json import dumps
from typing import Annotated

from sre.cli import program
from sre.evaluation import NAMED_POINTS
from sre.evaluation.figures import detection_figures
from sre.evaluation.point_options import PointOptions
from sre.reporting.text_tables import Table
from sre.reporting.trial_set import read_detection


@program
def main(
    trials: str,
    scores: str,
    *,
    json: Annotated[bool, "Print one JSON object"] = False,
    point_options: PointOptions,
    threshold: Annotated[float | None, "Threshold of the actual DCF at that point, in place of Bayes's"] = None,
) -> None:
    point = point_options.chosen
    detection = read_detection(trials, scores)
    figures = detection_figures(detection)
    thresholds = {named: named.threshold for named in NAMED_POINTS.values()}
    thresholds[point] = point.threshold if threshold is None else threshold
    counts = {"targets": len(detection.targets), "nontargets": len(detection.nontargets)}
    if json:
        chosen = {
            "min_dcf": detection.min_dcf(point),
            "min_dcf_threshold": detection.best_threshold(point),
            "act_dcf": detection.actual_dcf(point, threshold),
            "threshold": thresholds[point],
        }
        print(dumps(figures | chosen | asdict(point) | counts | {"looks_reversed": detection.looks_reversed()}))
        return
    print(f"EER {figures['eer']:.3f}%  Cllr {figures['cllr']:.4f}  minCllr {figures['min_cllr']:.4f}")
    names = {named: name for name, named in NAMED_POINTS.items()}
    rows = [
        [
            names.get(each, "chosen"),
            *(f"{value:g}" for value in asdict(each).values()),
            *(f"{value:.4f}" for value in (detection.min_dcf(each), detection.actual_dcf(each, at), at)),
        ]
        for each, at in thresholds.items()
    ]
    header = ["Point", "Cmiss", "Cfa", "Ptarget", "minDCF", "actDCF", "at threshold"]
    title = "{targets} target and {nontargets} nontarget trials\n".format(**counts)
    note = "actDCF and Cllr mean something only for calibrated scores."
    print(Table(title, header, rows, note=note).text(), end="")


if __name__ == "__main__":
    main()
