"""Measure open-set identification, as the percentage of tests that are answered correctly.

<trials> holds `model test target|nontarget`; a test without a target is an unknown speaker. Each test is given its
best model. Rank-and-prune accepts the half of the tests whose best scores are highest, which suits a list with as
many known speakers as unknown ones; --threshold decides each test by itself. The best threshold of a development
list is the one to give for an evaluation list.
"""

from json import dumps
from typing import Annotated

from sre.cli import program
from sre.evaluation import Identification
from sre.reporting.key import read_key


@program
def main(
    trials: str,
    scores: str,
    *,
    json: Annotated[bool, "Print one JSON object"] = False,
    threshold: Annotated[float | None, "Also measure the rule that accepts a best score of at least this"] = None,
) -> None:
    key = read_key(trials, both_kinds=False)
    identification = Identification(key.scores(scores), key.is_target, key.trials.test_index)
    figures = {
        "tests": len(identification.unknown),
        "unknown_tests": int(identification.unknown.sum()),
        "rank_and_prune": 100 * identification.rank_and_prune(),
        "best_threshold": identification.best_threshold(),
        "at_best_threshold": 100 * identification.at_threshold(identification.best_threshold()),
    }
    lines = [
        "{tests} tests, {unknown_tests} of them from unknown speakers",
        "{rank_and_prune:.2f}% correct by rank-and-prune",
        "{at_best_threshold:.2f}% correct at this list's best threshold, {best_threshold:.6g}",
    ]
    if threshold is not None:
        figures["at_threshold"] = 100 * identification.at_threshold(threshold)
        lines.append("{at_threshold:.2f}% correct at the given threshold")
    print(dumps(figures) if json else "\n".join(lines).format(**figures))


if __name__ == "__main__":
    main()
