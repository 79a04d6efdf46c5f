"""Join UBMs of one front end, such as one for each channel, into one. Each gets the same total weight."""

from pathlib import Path
from typing import Annotated

from sre.cli import program
from sre.errors import InputError
from sre.io.models import load_model, save_model
from sre.models.gmm.diagonal import DiagGmm, pool


@program
def main(ubm: Path, *more: Annotated[Path, "[<ubm>...] <ubm-out>"]) -> None:
    if not more:
        raise InputError("no output is named; give <ubm-out> after the UBMs")
    ubms = [load_model(path, DiagGmm) for path in (ubm, *more[:-1])]
    front_ends = {stored.built_on: stored.path for stored in ubms if stored.built_on}
    if len(front_ends) > 1:
        first, second, *_ = front_ends.values()
        raise InputError(f"{first} and {second} were trained on different front ends; train them on one")
    save_model(more[-1], pool([stored.model for stored in ubms]), next(iter(front_ends), ""))


if __name__ == "__main__":
    main()
