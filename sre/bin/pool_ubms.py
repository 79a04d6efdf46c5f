"""Join UBMs of one front end, such as one for each channel, into one. Each gets the same total weight."""

from pathlib import Path
from typing import Annotated

from sre.cli import program
from sre.errors import InputError
from sre.training.ubm import pool_ubms


@program
def main(ubm: Path, *more: Annotated[Path, "[<ubm>...] <ubm-out>"]) -> None:
    if not more:
        raise InputError("no output is named; give <ubm-out> after the UBMs")
    pool_ubms([ubm, *more[:-1]]).save(more[-1])


if __name__ == "__main__":
    main()
