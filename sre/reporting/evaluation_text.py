"""What sre-evaluate and sre-compare-scores print for a reader."""

from dataclasses import asdict

import numpy as np

from sre.evaluation import NAMED_POINTS, Detection, OperatingPoint
from sre.evaluation.comparison import LEVEL, MIN_SPEAKERS, SEPARATION, Comparison, Difference
from sre.evaluation.figures import POINT_SUFFIXES, Figures
from sre.evaluation.intervals import SpeakerBootstrap
from sre.reporting.text_tables import ABSENT, Table, cell, cell_with_interval

TITLES = {"eer": "EER", "min_dcf": "minDCF", "min_cllr": "minCllr", "cllr": "Cllr"}
LEAST_P_SHOWN = 0.0001
COARSE_COST = 1 / 30  # Where one false alarm costs more, a minimum rests on a handful of trials.


def evaluation_text(figures: Figures, detection: Detection, point: OperatingPoint, speakers: str) -> str:
    """`speakers` says who was resampled, and is empty if no intervals were asked for."""
    styles = {"eer": (3, "%"), "cllr": (4, ""), "min_cllr": (4, "")}

    def headline(*ends: str) -> str:
        return "  ".join(
            f"{TITLES[name]} " + " to ".join(cell(figures, name + end, decimals) + unit for end in ends)
            for name, (decimals, unit) in styles.items()
        )

    lines = [headline("")]
    if "eer_low" in figures:
        lines.append(f"95% intervals: {headline('_low', '_high')}")
    elif speakers:
        lines.append("No intervals: too few speakers have target trials")
    lines.append(f"EER threshold {_threshold(detection, figures['eer_threshold'])}")
    lines.append(trials_text(len(detection.targets), len(detection.nontargets), speakers))
    names = {named: name for name, named in NAMED_POINTS.items()}
    names.setdefault(point, "chosen")
    suffixes = {named: suffix for suffix, named in POINT_SUFFIXES.items()} | {point: ""}
    rows = [
        [
            name,
            *(f"{value:g}" for value in asdict(each).values()),
            cell_with_interval(figures, f"min_dcf{suffixes[each]}", 4),
            _threshold(detection, figures[f"min_dcf{suffixes[each]}_threshold"]),
            cell_with_interval(figures, f"act_dcf{suffixes[each]}", 4),
            _threshold(detection, figures[f"threshold{suffixes[each]}"]),
        ]
        for each, name in names.items()
    ]
    header = ["Point", "Cmiss", "Cfa", "Ptarget", "minDCF", "at threshold", "actDCF", "at threshold"]
    note = "actDCF and Cllr mean something only for calibrated scores."
    if coarse := [name for each, name in names.items() if each.cost(0, 1 / len(detection.nontargets)) > COARSE_COST]:
        note += (
            f"\nToo few nontarget trials for {', '.join(coarse)}: minDCF, and any interval of it, is likely too low."
        )
    return Table("\n".join([*lines, ""]), header, rows, note=note).text()


def trials_text(targets: int, nontargets: int, speakers: str) -> str:
    return "; ".join(filter(None, [f"{targets} target and {nontargets} nontarget trials", speakers]))


def speakers_text(bootstrap: SpeakerBootstrap, source: str) -> str:
    return f"{bootstrap.speakers} speaker(s), {source}"


def comparison_table(title: str, comparison: Comparison, point: OperatingPoint) -> Table:
    rows = []
    for name, each in comparison.differences.items():
        decimals = 3 if name == "eer" else 4
        rows.append(
            [
                TITLES[name] + " (%)" * (name == "eer"),
                f"{each.a:.{decimals}f}",
                f"{each.b:.{decimals}f}",
                f"{each.difference:+z.{decimals}f}",
                ABSENT if each.low is None else f"[{each.low:+z.{decimals}f}, {each.high:+z.{decimals}f}]",
                _p_value(each.p_value),
            ]
        )
    note = "Lower is better. minDCF is at Cmiss {c_miss:g}, Cfa {c_fa:g}, Ptarget {p_target:g}.".format(**asdict(point))
    return Table(title, ["Figure", "A", "B", "B - A", "95% interval", "p"], rows, note=note)


def verdict_text(comparison: Comparison, speakers: int) -> str:
    """The verdict on how well the systems separate speakers, then any on their calibration."""
    if comparison.verdict == "cannot_tell":
        if speakers < MIN_SPEAKERS:
            return f"Cannot tell: only {speakers} speaker(s) have target trials, and the test needs {MIN_SPEAKERS}."
        return f"Cannot tell: a few of the {speakers} speakers hold most of the target trials."
    won_by_a, won_by_b = (", ".join(TITLES[name] for name in names) for names in comparison.wins)
    finding = {
        "a_better": f"A is better than B, in {won_by_a}",
        "b_better": f"B is better than A, in {won_by_b}",
        "mixed": f"They differ both ways: A is better in {won_by_a}, and B in {won_by_b}",
        "no_difference": "No significant difference in EER, minDCF or minCllr",
    }[comparison.verdict]
    sentences = [f"{finding} (p {_p_value(comparison.p_value, '= ')}, allowing for {len(SEPARATION)} figures)."]
    if comparison.verdict == "no_difference" and any(comparison.differences[name].difference for name in SEPARATION):
        sentences.append("That does not show them equal: any difference within the intervals may be real.")
    return "\n".join([*sentences, *_calibration_sentences(comparison.differences["cllr"])])


def _calibration_sentences(cllr: Difference) -> list[str]:
    if not cllr.is_significant():
        return []
    better = "A" if cllr.difference > 0 else "B"
    return [f"{better} has the better Cllr (p < {LEVEL}), which matters only if both hold log-likelihood ratios."]


def _p_value(p_value: float | None, equals: str = "") -> str:
    if p_value is None:
        return ABSENT
    return f"< {LEAST_P_SHOWN}" if p_value < LEAST_P_SHOWN else f"{equals}{p_value:.4f}"


def _threshold(detection: Detection, threshold: float) -> str:
    """With decimals enough that the printed threshold makes the same decisions."""
    for decimals in range(4, 17):
        text = f"{threshold:.{decimals}f}"
        if not np.diff(detection.error_counts(np.array([threshold, float(text)]))).any():
            return text
    return repr(threshold)
