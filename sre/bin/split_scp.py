"""Cut a list into consecutive pieces with about as many lines each.

Also called as utils/split_scp.pl, which takes `-j N K`, with K counting from 0, for --part.
"""

from typing import Annotated

from sre.cli import Writes, program
from sre.data.selection import contiguous
from sre.errors import InputError, first_few
from sre.io.datadir import by_speaker
from sre.io.lists import read_map
from sre.io.streams import write_text
from sre.io.tables import Part


@program
def main(
    scp: str,
    *pieces: Annotated[str, "", Writes()],
    utt2spk: Annotated[str, "Keep each speaker of this list in one piece"] = "",
    part: Annotated[Part | None, "Write only piece K of N, to the one output or to stdout"] = None,
) -> None:
    if len(pieces) > 1 if part else not pieces:
        raise InputError("name a file for each piece or, with --part, at most one")
    values = read_map(scp, rest=True)
    speakers = read_map(utt2spk) if utt2spk else {key: key for key in values}
    if missing := [key for key in values if key not in speakers]:
        raise InputError(f"{utt2spk} lacks {len(missing)} key(s) of {scp} ({first_few(missing)}); add them")
    groups = list(by_speaker({key: speakers[key] for key in values}).values())
    shares = contiguous(groups, part.count if part else len(pieces))
    for name, keys in zip(pieces or ["-"], shares[part.number - 1 :] if part else shares):
        write_text(name, "".join(f"{key} {values[key]}\n" for key in keys))


if __name__ == "__main__":
    main()
