"""Tabulate the figures of each system, for dev and eval and for every condition.

Reads <exp>/scores/<system>/{dev,eval}.scores and the lists of <exp>/data/{dev,eval}_test. The condition `all` is the
whole of `trials`. A set whose trials have no labels is left out. Actual DCF and Cllr mean something only for systems
whose scores are calibrated log-likelihood ratios.
"""

import logging
from pathlib import Path
from typing import Annotated

from sre.cli import program
from sre.errors import InputError
from sre.io.tsv import write_tsv
from sre.reporting.results import COLUMNS, SETS, measure_systems, scores_path
from sre.reporting.trial_set import read_trial_set


@program
def main(
    exp: Path,
    results_out: str,
    system: str,
    *more_systems: str,
    channel_conditions: Annotated[bool, "Derive `single` and `cross` from utt2channel unless they are listed"] = False,
    num_threads: Annotated[int, "Systems to measure at once"] = 1,
) -> None:
    systems = list(dict.fromkeys([system, *more_systems]))
    rows: list[dict[str, str | float]] = []
    for set_name in SETS:
        enroll_dir = exp / "data" / f"{set_name}_enroll" if channel_conditions else None
        trial_set = read_trial_set(exp / "data" / f"{set_name}_test", enroll_dir)
        if not trial_set.conditions:
            logging.getLogger("sre").info("The %s trials have no labels, so they have no figures", set_name)
            continue
        measured = measure_systems(
            trial_set, [scores_path(exp, name, set_name) for name in systems], max(num_threads, 1)
        )
        rows += [
            {"system": name, "set": set_name, "condition": condition, **figures}
            for name, conditions in zip(systems, measured)
            for condition, figures in conditions.items()
        ]
    if not rows:
        raise InputError(f"{exp}/data: no trial list has labels; add target or nontarget as a third column")
    write_tsv(results_out, COLUMNS, sorted(rows, key=lambda row: systems.index(str(row["system"]))))


if __name__ == "__main__":
    main()
