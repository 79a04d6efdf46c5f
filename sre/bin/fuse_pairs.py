"""Fuse every pair of an experiment's systems linearly, and tabulate the errors for each condition.

Each fusion is trained on dev, and evaluated on dev and, where it has labels, on eval. Reads
<exp>/data and <exp>/scores/<system>/{dev,eval}.scores.

Example: sre-fuse-pairs exp pairs.tsv jfa jsv gsv fsh
"""

from collections.abc import Iterator, Mapping
from itertools import combinations
from pathlib import Path
from typing import Annotated

from sre.cli import Writes, program
from sre.evaluation import SRE08, SRE10, Detection
from sre.io.contents import PAIRS
from sre.io.tsv import write_tsv
from sre.reporting.result_tables import IDENTIFICATION_PREFIX
from sre.reporting.results import scores_path
from sre.reporting.trial_set import read_trial_set
from sre.scoring.fusion_training import FusionOptions, quick_linear_fusion
from sre.scoring.linear_fusion import LinearFusion
from sre.training.fusion import TrialSources

HEADER = ("first", "second", "set", "condition", "eer", "min_dcf10", "min_dcf08")


@program
def main(exp: Path, table_out: Annotated[Path, "", Writes(PAIRS)], first_system: str, *more_systems: str) -> None:
    systems = [first_system, *more_systems]
    sources = TrialSources(exp / "data" / "dev_enroll", exp / "data" / "dev_test")
    files = [scores_path(exp, system, "dev") for system in systems]
    _, development = sources.development(exp / "data" / "dev_test" / "trials", files)
    fusions = {
        pair: quick_linear_fusion(development.of_systems(pair), FusionOptions.prior)
        for pair in combinations(range(len(systems)), 2)
    }
    write_tsv(table_out, HEADER, [row for name in ("dev", "eval") for row in _rows(exp, name, systems, fusions)])


def _rows(
    exp: Path, set_name: str, systems: list[str], fusions: Mapping[tuple[int, int], LinearFusion]
) -> Iterator[dict[str, str | float]]:
    trial_set = read_trial_set(exp / "data" / f"{set_name}_test")
    files = [scores_path(exp, system, set_name) for system in systems]
    evidence = TrialSources().evidence(trial_set.pairs, files)
    for (first, second), fusion in fusions.items():
        both = evidence.of_systems((first, second))
        llrs = fusion.llrs(both) * both.has_speech
        for name, condition in trial_set.conditions.items():
            if condition.has_both_kinds and not name.startswith(IDENTIFICATION_PREFIX):
                detection = Detection(llrs[condition.rows], condition.is_target)
                figures = 100 * detection.eer(), detection.min_dcf(SRE10), detection.min_dcf(SRE08)
                values: tuple[str | float, ...] = systems[first], systems[second], set_name, name, *figures
                yield dict(zip(HEADER, values))


if __name__ == "__main__":
    main()
