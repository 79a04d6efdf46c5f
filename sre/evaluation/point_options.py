"""Program options that choose an operating point."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

from sre.evaluation.operating_points import NAMED_POINTS, OperatingPoint


@dataclass(frozen=True)
class PointOptions:
    point: Annotated[Literal["cslp", "sre08", "sre10"], "Named operating point"] = "sre08"
    p_target: Annotated[float | None, "Prior of a target trial, in place of the named point's"] = None
    c_miss: Annotated[float | None, "Cost of a miss; 1 if a prior is given, else the named point's"] = None
    c_fa: Annotated[float | None, "Cost of a false alarm; 1 unless given"] = None

    @property
    def chosen(self) -> OperatingPoint:
        # A prior alone means unit costs, as it does to Kaldi's compute_min_dcf.py.
        base = NAMED_POINTS[self.point] if self.p_target is None else OperatingPoint(1, 1, self.p_target)
        costs = {"c_miss": self.c_miss, "c_fa": self.c_fa}
        return replace(base, **{name: cost for name, cost in costs.items() if cost is not None})
