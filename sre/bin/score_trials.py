"""Score a trial list with any back end, and normalise the scores if a cohort is given.

The models come from sre-enroll-models, even where a speaker has a single vector. The tests are what
the back end reads: features, statistics or vectors. A table of the wrong one of these two kinds is
refused. A trial with no speech on either side scores 0. Where a channel is unknown, trials_single
and trials_cross in --test-data say which of those two routes a trial is on.
"""

import logging
from pathlib import Path
from typing import Annotated

from sre.cli import program
from sre.conditions import ROUTES, TASKS, on_route
from sre.io.models import load_model
from sre.io.sides import cross_channel, model_sides, test_sides
from sre.io.streams import write_text
from sre.io.table_sources import DiskTable
from sre.io.tables import WHOLE, Part
from sre.io.trials import read_trials, write_scores
from sre.system.kinds import BACKENDS, load_cohort
from sre.system.table_scoring import score_tables

log = logging.getLogger("sre")


@program
def main(
    backend: Path,
    models_rspecifier: str,
    tests_rspecifier: str,
    trials: str,
    scores_out: str,
    *,
    cohort: Annotated[Path | None, "A cohort from sre-make-cohort"] = None,
    enroll_data: Annotated[Path | None, "Data directory that gives the models' channels and genders"] = None,
    test_data: Annotated[Path | None, "Data directory that gives the tests' channels and genders"] = None,
    route: Annotated[str, f"Score only trials of this kind: any of {', '.join(ROUTES)}, joined with +"] = "all",
    part: Part = WHOLE,
) -> None:
    stored = load_model(backend, *BACKENDS, mapped=True)
    listed = read_trials(trials)
    models, tests = model_sides(enroll_data, listed.models), test_sides(test_data, listed.tests)
    sides = models.take(listed.model_index), tests.take(listed.test_index)
    is_cross = cross_channel(listed, *sides, test_data) if any(task in route for task in TASKS) else None
    wanted = on_route(route, *sides, is_cross)
    chosen = listed.take(wanted & part.holds(listed.test_index))
    if len(chosen):
        normaliser = load_cohort(cohort, stored).model if cohort else None
        tables = DiskTable(models_rspecifier), DiskTable(tests_rspecifier)
        scores = score_tables(stored, normaliser, *tables, chosen, models, tests)
        write_scores(scores_out, chosen, scores)
    else:
        write_text(scores_out, "")
    log.info("Scored %d of %d trials", len(chosen), len(listed))


if __name__ == "__main__":
    main()
