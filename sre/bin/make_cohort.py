"""Make the cohort with which sre-score-trials normalises scores.

Each recording of <tnorm-data> becomes a cohort model, and each of --znorm-data an impostor test.
Without --znorm-data, the same recordings serve as both.
"""

from pathlib import Path
from typing import Annotated, Any

from sre.cli import program
from sre.training.cohorts import make_cohort


@program
def main(
    backend: Path, input_rspecifier: str, tnorm_data: Path, cohort_out: Path, **options: Annotated[Any, "", make_cohort]
) -> None:
    make_cohort(backend, input_rspecifier, tnorm_data, **options).save(cohort_out)


if __name__ == "__main__":
    main()
