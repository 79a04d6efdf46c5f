"""DET curves, score distributions, calibration, error rates and voice activity, drawn with matplotlib."""

from __future__ import annotations

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np

from sre.arrays import Floats, Mask
from sre.evaluation.figures import Figures
from sre.evaluation.metrics import Detection
from sre.evaluation.operating_points import NAMED_POINTS, OperatingPoint

if TYPE_CHECKING:
    from matplotlib.axes import Axes

INK, MUTED, GRID = "#1b2430", "#667085", "#e6e9ee"
PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#7a5195", "#8c6d31", "#9aab2e", "#8492a6", "#b2182b", "#17becf"),
)
TARGET, NONTARGET = PALETTE[0], PALETTE[5]
STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # names such as $x$ stay text
    "svg.fonttype": "none",
    "svg.hashsalt": "sre",
    "font.size": 9,
    "text.color": INK,
    "axes.edgecolor": "#b8c0cc",
    "axes.labelcolor": INK,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": GRID,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "legend.frameon": False,
}
DET_TICKS = (0.01, 0.1, 0.5, 2, 5, 10, 20, 40, 60, 80)
DET_FALSE_ALARMS, DET_MISSES = (1e-4, 0.7), (1e-3, 0.9)
DOT: dict[str, Any] = {"marker": "o", "markersize": 6, "markeredgecolor": "white"}
CROSS: dict[str, Any] = {"marker": "x", "markersize": 7, "markeredgewidth": 1.6}
LEGEND_ABOVE: dict[str, Any] = {
    "loc": "lower left",
    "bbox_to_anchor": (-0.03, 0.99),
    "ncols": 3,
    "columnspacing": 1,
    "handlelength": 1.3,
    "handletextpad": 0.5,
}
SMALL = (4.2, 3.2)  # inches; the text stays legible on a phone
CURVE_POINTS = 120
probit = np.vectorize(lambda rate: NormalDist().inv_cdf(min(max(rate, 1e-9), 1 - 1e-9)), otypes=[float])


@dataclass(frozen=True)
class DetCurve:
    """Rows of (false-alarm rate, miss rate): the curve, its point of minimum cost and its Bayes decision."""

    rates: Floats
    minimum: Floats
    actual: Floats | None


def det_curve(detection: Detection, point: OperatingPoint, calibrated: bool) -> DetCurve:
    """The curve at thresholds that are spread evenly along both axes of the plot."""
    shares = np.array([NormalDist().cdf(deviate) for deviate in np.linspace(-4, 4, CURVE_POINTS)])
    samples = [scores[(shares * len(scores)).astype(int)] for scores in (detection.targets, detection.nontargets)]

    def rates(thresholds: Sequence[float] | Floats) -> Floats:
        return np.stack(detection.error_rates(np.asarray(thresholds))[::-1], axis=1)

    curve = rates(np.unique(np.concatenate([*samples, detection.hull.thresholds])))
    return DetCurve(curve, rates([detection.best_threshold(point)]), rates([point.threshold]) if calibrated else None)


def system_colours(systems: Sequence[str], featured: str = "") -> dict[str, str]:
    return {name: INK if name == featured else PALETTE[place % len(PALETTE)] for place, name in enumerate(systems)}


def plot_det(
    curves: Mapping[str, DetCurve], colours: Mapping[str, str], form: str = "svg", title: str | None = None
) -> bytes:
    """A dot marks the minimum cost and a cross the Bayes decision. A plot with a title also gets a legend."""
    image = io.BytesIO()
    with _axes(image, form, (4.0, 3.8) if title is None else (5.6, 5.2), "False alarms (%)", "Misses (%)") as axes:
        axes.plot([-5, 5], [-5, 5], color=MUTED, linewidth=0.6, linestyle=":")
        lines = []
        for name, curve in curves.items():
            colour = colours[name]
            width, layer = (2.0, 4) if colour == INK else (1.2, 2)
            lines += axes.plot(*probit(curve.rates).T, color=colour, linewidth=width, zorder=layer)
            for rates, marker in ((curve.minimum, DOT), (curve.actual, CROSS)):
                if rates is not None:  # a point beyond the axes, such as no false alarms at all, goes on their edge
                    inside = rates.clip(*np.transpose([DET_FALSE_ALARMS, DET_MISSES]))
                    axes.plot(*probit(inside).T, color=colour, zorder=layer + 1, clip_on=False, **marker)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_ticks(probit(np.array(DET_TICKS) / 100), [f"{tick:g}" for tick in DET_TICKS])
        axes.set(xlim=probit(DET_FALSE_ALARMS), ylim=probit(DET_MISSES))
        if title is not None:
            axes.set_title(title, loc="left")
            axes.legend(lines, list(curves), loc="upper right")
    return image.getvalue()


def plot_distributions(detection: Detection, threshold: float | None) -> bytes:
    """The densities of target and nontarget scores. Scores with a Bayes `threshold` are log-likelihood ratios."""
    image = io.BytesIO()
    kinds = {"Nontarget": (detection.nontargets, NONTARGET), "Target": (detection.targets, TARGET)}
    ends = [scores[int(share * len(scores))] for scores, _ in kinds.values() for share in (0.002, 0.998)]
    edges = np.histogram_bin_edges(ends, int(np.clip(2 * len(detection.targets) ** 0.5, 12, 60)))
    with _axes(image, "svg", SMALL, "Score" if threshold is None else "Log-likelihood ratio", "Density") as axes:
        for name, (scores, colour) in kinds.items():
            density = np.histogram(scores, edges)[0] / (len(scores) * np.diff(edges))
            axes.stairs(density, edges, fill=True, color=colour, alpha=0.55, label=name)
        if threshold is not None:
            axes.axvline(threshold, color=INK, linewidth=1, linestyle="--", label="Bayes threshold")
        axes.legend(**LEGEND_ABOVE)
    return image.getvalue()


def plot_observed_ratios(detection: Detection, is_calibrated: bool) -> bytes:
    """The log-likelihood ratio that the best monotonic calibration gives each score, against the score."""
    image = io.BytesIO()
    edges, ratios = detection.observed_llrs()
    x_label = "Claimed log-likelihood ratio" if is_calibrated else "Score"
    with _axes(image, "svg", SMALL, x_label, "Observed log-likelihood ratio") as axes:
        if len(ratios):
            axes.stairs(ratios, edges, baseline=None, color=INK, linewidth=1.6, label="Observed")
            if is_calibrated:
                axes.plot(*[edges[[0, -1]]] * 2, "--", color=TARGET, label="Perfect calibration")
                axes.legend(**LEGEND_ABOVE)
        else:
            text = "Targets and nontargets do not overlap,\nso no ratio can be measured."
            axes.text(0.5, 0.5, text, color=MUTED, ha="center", va="center", transform=axes.transAxes)
            axes.set(xticks=[], yticks=[])
    return image.getvalue()


def plot_error_by_group(groups: Mapping[str, Figures], x_label: str) -> bytes:
    """The EER of each group, with its interval if it has one, above its name and its count of targets."""
    image = io.BytesIO()
    with _axes(image, "svg", SMALL, f"{x_label} (target trials)", "EER (%)", bottom_inches=0.65) as axes:
        for place, figures in enumerate(groups.values()):
            axes.plot(place, figures["eer"], color=TARGET, clip_on=False, zorder=3, **DOT)
            axes.annotate(f"{figures['eer']:.1f}", (place, figures["eer"]), (6, 2), textcoords="offset points")
            if "eer_low" in figures:
                axes.vlines(place, figures["eer_low"], figures["eer_high"], color=TARGET, linewidth=5, alpha=0.25)
        axes.set_xticks(range(len(groups)), [f"{name}\n({each['targets']:,.0f})" for name, each in groups.items()])
        axes.tick_params("x", labelsize=8 if max(map(len, groups)) < 10 else 7)
        axes.set(xlim=(-0.5, len(groups) - 0.5), ylim=(0, max(1, 1.05 * axes.get_ylim()[1])))
        axes.grid(False, axis="x")
    return image.getvalue()


def plot_costs(detection: Detection) -> bytes:
    """The actual and the minimum normalised cost, over the whole range of applications."""
    image = io.BytesIO()
    log_odds = np.linspace(-8, 4, CURVE_POINTS)
    points = [OperatingPoint(1, 1, prior) for prior in 1 / (1 + np.exp(-log_odds))]
    with _axes(image, "svg", SMALL, "Effective prior log-odds", "Normalised DCF") as axes:
        axes.plot(log_odds, [detection.actual_dcf(point) for point in points], color=INK, label="Actual")
        axes.plot(log_odds, [detection.min_dcf(point) for point in points], "--", color=TARGET, label="Minimum")
        axes.axhline(1, color=MUTED, linewidth=0.8)
        for name, point in NAMED_POINTS.items():
            axes.axvline(-point.threshold, color=MUTED, linewidth=0.8, linestyle=":")
            axes.text(0.1 - point.threshold, 1.11, name.upper(), color=MUTED, fontsize=8)
        axes.set(xlim=(-8, 4), ylim=(0, 1.2))
        axes.legend(**LEGEND_ABOVE)
    return image.getvalue()


def plot_voice_activity(samples: Floats, seconds: float, decisions: Mapping[str, Mask]) -> bytes:
    """A waveform above one bar of speech decisions for each detector."""
    image = io.BytesIO()
    starts = np.linspace(0, len(samples), min(len(samples), 900), endpoint=False).astype(int)
    envelope = np.maximum.reduceat(np.abs(samples), starts)
    envelope = envelope / (envelope.max() or 1)
    with _axes(image, "svg", (11.4, 1.7 + 0.25 * len(decisions)), "Seconds", "", left_inches=1.1) as axes:
        axes.fill_between(starts * (seconds / len(samples)), -envelope, envelope, color=MUTED, linewidth=0)
        heights = -1.4 - 0.5 * np.arange(len(decisions))
        for height, colour, is_speech in zip(heights, system_colours(list(decisions)).values(), decisions.values()):
            runs = np.flatnonzero(np.diff(is_speech, prepend=False, append=False)).reshape(-1, 2)
            spans = [(start, end - start) for start, end in runs * (seconds / max(len(is_speech), 1))]
            axes.broken_barh(spans, (height - 0.17, 0.34), color=colour, linewidth=0)
        axes.set_yticks([0, *heights], ["waveform", *decisions])
        axes.set(xlim=(0, seconds), ylim=(heights[-1] - 0.35, 1.05))
        axes.grid(False, axis="y")
    return image.getvalue()


@contextmanager
def _axes(
    image: io.BytesIO,
    form: str,
    inches: tuple[float, float],
    x_label: str,
    y_label: str,
    left_inches: float = 0.6,
    bottom_inches: float = 0.5,
) -> Iterator[Axes]:
    """Axes whose figure is saved on leaving. The margins are fixed, since fitting them doubles the drawing time."""
    import matplotlib
    from matplotlib.figure import Figure

    width, height = inches
    with matplotlib.rc_context(STYLE):
        figure = Figure(inches)
        left, bottom = left_inches / width, bottom_inches / height
        axes = figure.add_axes((left, bottom, 1 - left - 0.15 / width, 1 - bottom - 0.3 / height))
        axes.set(xlabel=x_label, ylabel=y_label)
        yield axes
        figure.savefig(image, format=form, dpi=150, metadata={"Date": None} if form == "svg" else None)
