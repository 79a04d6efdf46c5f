"""Decide whether an audio file is of an enrolled speaker.

Prints accept, reject or undecided, and the calibrated natural-log likelihood ratio or the reason
for not deciding. The exit status is 0 for all three.
"""

from dataclasses import asdict
from json import dumps
from pathlib import Path
from typing import Annotated

from sre.cli import program
from sre.evaluation.point_options import PointOptions
from sre.system import Recogniser
from sre.system.options import RecordingOptions


@program
def main(
    system: Path,
    speakers_dir: Path,
    name: str,
    audio: Path,
    *,
    options: RecordingOptions,
    costs: PointOptions,
    json: Annotated[bool, "Print a JSON object"] = False,
) -> None:
    point = costs.chosen
    verdict = Recogniser(system, speakers_dir).verify(name, audio, point=point, **asdict(options))
    if json:
        print(dumps(asdict(verdict) | asdict(point)))
    elif verdict.decision == "undecided":
        print(f"undecided {verdict.speaker}: {verdict.reason}")
    else:
        print(
            f"{verdict.decision} {verdict.speaker}: llr {verdict.llr:.2f} "
            f"(threshold {point.threshold:.2f} at prior {point.p_target:g}, "
            f"miss cost {point.c_miss:g}, false-alarm cost {point.c_fa:g})"
        )


if __name__ == "__main__":
    main()
