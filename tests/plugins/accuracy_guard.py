"""What each system must score on the tiny demo corpus, whose voices and training are seeded."""

import csv
import warnings

import numpy as np
from recipe_runs import read_columns
from shell_tools import CHECKOUT

from sre.data.digests import text_digest
from sre.data.sources import audio_state

TABLE = CHECKOUT / "tests/recipes/expected_accuracy.tsv"
# The EER of so few trials moves in jumps. The separation (d') is smooth, so it can be held tighter. On the same audio,
# other instruction sets move them by under 0.1 and 0.001.
TOLERANCES = {"eer": 1.0, "separation": 0.03, "cllr": 0.01}
# Audio that differs in its last bits draws other dither, and leads training to other optima.
TOLERANCES_ON_OTHER_AUDIO = {"eer": 6.0, "separation": 0.35, "cllr": 0.05}
CALIBRATED = ("fusion", "final")


def portable_arithmetic():
    """Variables under which every x86-64 processor synthesises the same samples."""
    extensions = np.show_config("dicts")["SIMD Extensions"]
    return {
        "NPY_DISABLE_CPU_FEATURES": " ".join(extensions.get("found", []) + extensions.get("not found", [])),
        "OPENBLAS_CORETYPE": "Nehalem",
        "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-FMA,-FMA4,-AVX2",
    }


def measure(exp):
    """{(system, figure): the mean of dev's and eval's}, for every system that the experiment reports."""
    values = {}
    for row in _rows(exp.path / "results.tsv"):
        if row["condition"] == "all":
            row["separation"] = _separation(exp, row["system"], row["set"])
            for figure in TOLERANCES:
                if figure != "cllr" or row["system"] in CALIBRATED:
                    values.setdefault((row["system"], figure), []).append(float(row[figure]))
    return {key: float(np.mean(both)) for key, both in values.items()}


def departures(exp):
    """A line for each figure that is not as the table says."""
    rows = [row for row in _rows(TABLE) if row["recipe"] == exp.recipe]
    expected = {(row["system"], figure): float(row[figure]) for row in rows for figure in TOLERANCES if row[figure]}
    found, tolerances, lines = measure(exp), TOLERANCES, []
    if not TABLE.read_text().startswith(_heading(exp)):
        warnings.warn(f"{TABLE} was measured on other audio, so only large faults show; measure it again", stacklevel=1)
        tolerances = TOLERANCES_ON_OTHER_AUDIO
    for system, figure in sorted(expected.keys() | found.keys()):
        ours, right = (values.get((system, figure), np.nan) for values in (found, expected))
        if not abs(ours - right) <= tolerances[figure]:
            lines.append(f"{system}: {figure} is {ours:.3f}, not {right:.3f}")
    return lines


def write_table(experiments):
    rows = {}
    for exp in experiments:
        for (system, figure), value in measure(exp).items():
            rows.setdefault((exp.recipe, system), {"recipe": exp.recipe, "system": system})[figure] = f"{value:.3f}"
    with open(TABLE, "w") as file:
        file.write(_heading(experiments[0]))
        writer = csv.DictWriter(file, ["recipe", "system", *TOLERANCES], delimiter="\t", lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows.values())


def _heading(exp):
    audio = audio_state(map(str, sorted(exp.data.rglob("*.wav"))), exp.data)
    return f"# Written by test_accuracy.py, for the audio {text_digest(audio)}\n"


def _rows(path):
    return list(csv.DictReader((line for line in path.read_text().splitlines() if line[0] != "#"), delimiter="\t"))


def _separation(exp, system, part):
    scores, trials = exp.scores(system, part), read_columns(exp.data / f"{part}_test/trials")
    targets, others = (
        np.array([scores[model, test] for model, test, label in trials if label == wanted])
        for wanted in ("target", "nontarget")
    )
    return (targets.mean() - others.mean()) / np.sqrt((targets.var() + others.var()) / 2)
