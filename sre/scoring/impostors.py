"""The thresholds at which few development impostors are accepted."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from sre.arrays import Floats, Ints

LEAST_TRIALS = 10  # That must pass a threshold for its rate to be known.
LEAST_SHARE_OF_A_PAIR = 0.1  # A rate is not known if less than this share of one pair's trials would make it.
STEPS_PER_DECADE = 25


@dataclass(frozen=True)
class Impostors:
    kind: ClassVar[str] = "impostors"

    count: int
    thresholds: Floats  # Falling.
    rates: Floats  # The share that reaches each threshold, plus its standard error. Rising.

    @property
    def least_rate(self) -> float:
        return float(self.rates.min(initial=1))

    def threshold_for(self, rate: float) -> float | None:
        """The lowest that keeps to this rate, or None if there were too few impostors to tell."""
        known = int(np.searchsorted(self.rates, rate, "right"))
        return float(self.thresholds[known - 1]) if known else None


def count_impostors(llrs: Floats, persons: Ints) -> Impostors:
    """From nontarget trials, with the two people of each. Trials of one pair err together, so pairs are the sample."""
    order = np.argsort(-llrs, kind="stable")
    descending, pairs = llrs[order], persons.min(axis=1) * (persons.max(initial=0) + 1) + persons.max(axis=1)
    _, pair_of, sizes = np.unique(pairs[order], return_inverse=True, return_counts=True)
    ranks = LEAST_TRIALS * 10 ** np.arange(0, np.log10(max(len(llrs), 1) / LEAST_TRIALS), 1 / STEPS_PER_DECADE)
    thresholds, rates = [], []
    for passed in np.unique(np.searchsorted(-descending, -descending[ranks.astype(int) - 1], "right")):
        by_pair = np.bincount(pair_of[:passed], minlength=len(sizes))
        error = np.linalg.norm(by_pair - sizes * passed / len(llrs))
        thresholds.append(descending[passed - 1])
        rates.append(max((passed + error) / len(llrs), LEAST_SHARE_OF_A_PAIR / len(sizes)))
    return Impostors(len(llrs), np.array(thresholds, float), np.maximum.accumulate(np.array(rates, float)))
