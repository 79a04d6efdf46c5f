"""Split a data directory into parts of about equal duration, keeping each speaker in one part.

Writes <data-dir>/split<N>/1 to <data-dir>/split<N>/<N>. Also called as utils/split_data.sh.
"""

import logging
from pathlib import Path
from typing import Annotated

from sre.cli import program
from sre.data.repair import read_complete
from sre.data.selection import balanced, durations
from sre.errors import InputError
from sre.io.datadir import by_speaker

MAX_PARTS = 100_000


@program
def main(
    data_dir: Path,
    num_parts: int,
    *,
    per_utt: Annotated[bool, "Let a speaker span several parts, and write split<N>utt"] = False,
) -> None:
    if not 1 <= num_parts <= MAX_PARTS:
        raise InputError(f"cannot split into {num_parts} parts; ask for 1 to {MAX_PARTS}")
    lists = read_complete(data_dir)
    groups = [[key] for key in lists.utt2spk] if per_utt else [sorted(g) for g in by_speaker(lists.utt2spk).values()]
    if len(groups) < num_parts:
        logging.getLogger("sre").warning("There is only enough for %d of the %d parts", len(groups), num_parts)
    parts = lists.split(balanced(groups, durations(data_dir, lists), num_parts))
    for number, part in enumerate(parts, 1):
        part.write(data_dir / f"split{num_parts}{'utt' if per_utt else ''}" / str(number))


if __name__ == "__main__":
    main()
