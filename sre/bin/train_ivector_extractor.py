"""Train an i-vector extractor on Baum-Welch statistics, in one process.

A rank above the number of recordings is lowered. To spread the work over jobs, use
sre-init-ivector-extractor instead.

Example: sre-train-ivector-extractor --rank=200 scp:stats.scp extractor.mdl
"""

from pathlib import Path

from sre.cli import program
from sre.training.factors import Checkpoint, IvectorSetup


@program
def main(stats_rspecifier: str, extractor_out: Path, *, setup: IvectorSetup, checkpoint: Checkpoint = None) -> None:
    setup.plan(stats_rspecifier).train(extractor_out, checkpoint)


if __name__ == "__main__":
    main()
