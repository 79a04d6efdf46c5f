"""Plan the training of an i-vector extractor that is spread over jobs.

Takes the options of sre-train-ivector-extractor, and writes the state that sre-acc-factor-stats and
sre-est-factors then advance pass by pass.
"""

from pathlib import Path

from sre.cli import program
from sre.training.factors import IvectorSetup


@program
def main(stats_rspecifier: str, state_out: Path, *, setup: IvectorSetup) -> None:
    setup.plan(stats_rspecifier).save_start(state_out)


if __name__ == "__main__":
    main()
