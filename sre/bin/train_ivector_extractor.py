"""Train an i-vector extractor on Baum-Welch statistics, in one process.

A rank above the number of recordings is lowered. To spread the work over jobs, use
sre-init-ivector-extractor instead.

Example: sre-train-ivector-extractor --rank=200 scp:stats.scp extractor.mdl
"""

from pathlib import Path
from typing import Annotated, Any

from sre.cli import program
from sre.training.factors import train_ivector_extractor


@program
def main(stats_rspecifier: str, extractor_out: Path, **options: Annotated[Any, "", train_ivector_extractor]) -> None:
    train_ivector_extractor(stats_rspecifier, save_to=extractor_out, **options)


if __name__ == "__main__":
    main()
