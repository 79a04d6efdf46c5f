"""Put scores from several jobs or routes into the order of a trial list.

A trial takes its score from the first file that has one. A trial without any is an error.
"""

from pathlib import Path

import numpy as np

from sre.cli import program
from sre.errors import InputError, first_few
from sre.io.trials import join, read_scored, read_trials, write_scores


@program
def main(trials: str, scores_out: str, scores: Path, *more_scores: Path) -> None:
    listed = read_trials(trials)
    merged = np.full(len(listed), np.nan)
    for path in reversed([scores, *more_scores]):
        if path.stat().st_size or not path.is_file():  # A route may have had no trials.
            scored, values = read_scored(path)
            rows = join(listed, scored)
            merged[rows >= 0] = values[rows[rows >= 0]]
    if len(missing := np.flatnonzero(np.isnan(merged))):
        names = first_few([listed.name(row) for row in missing[:6]])
        raise InputError(f"{trials}: {len(missing)} trial(s) have no score ({names}); score them first")
    write_scores(scores_out, listed, merged)


if __name__ == "__main__":
    main()
