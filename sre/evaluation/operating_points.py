"""What an application pays for each kind of error."""

import math
from dataclasses import dataclass
from typing import TypeVar

from sre.arrays import Floats
from sre.errors import InputError, parameter

Rate = TypeVar("Rate", float, Floats)


@dataclass(frozen=True)
class OperatingPoint:
    """The cost of a miss, the cost of a false alarm and the prior probability of a target."""

    c_miss: float
    c_fa: float
    p_target: float

    def __post_init__(self) -> None:
        if not 0 < self.p_target < 1:
            raise InputError(f"{parameter('p_target', self.p_target)}: the prior must lie strictly between 0 and 1")
        for name, cost in ("c_miss", self.c_miss), ("c_fa", self.c_fa):
            if not 0 < cost < math.inf:
                raise InputError(f"{parameter(name, cost)}: the costs must be positive and finite")

    @property
    def miss_weight(self) -> float:
        return self.c_miss * self.p_target

    @property
    def false_alarm_weight(self) -> float:
        return self.c_fa * (1 - self.p_target)

    @property
    def effective_prior(self) -> float:
        """The prior that gives the same decisions at unit costs."""
        return self.miss_weight / (self.miss_weight + self.false_alarm_weight)

    @property
    def threshold(self) -> float:
        """The Bayes threshold on a natural-log likelihood ratio."""
        return math.log(self.false_alarm_weight / self.miss_weight)

    @property
    def default_cost(self) -> float:
        """The cost of the better of accepting all and rejecting all; it turns a normalised cost into a plain one."""
        return min(self.miss_weight, self.false_alarm_weight)

    def cost(self, p_miss: Rate, p_fa: Rate) -> Rate:
        """The normalised detection cost."""
        return p_miss * (self.miss_weight / self.default_cost) + p_fa * (self.false_alarm_weight / self.default_cost)


CSLP = OperatingPoint(c_miss=10, c_fa=1, p_target=0.05)
SRE08 = OperatingPoint(c_miss=10, c_fa=1, p_target=0.01)
SRE10 = OperatingPoint(c_miss=1, c_fa=1, p_target=0.001)
NAMED_POINTS = {"cslp": CSLP, "sre08": SRE08, "sre10": SRE10}
