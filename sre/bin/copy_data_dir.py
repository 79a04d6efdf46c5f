"""Copy the lists of a data directory, optionally changing its ids.

Also called as utils/copy_data_dir.sh.
"""

from pathlib import Path
from typing import Annotated

from sre.cli import program
from sre.data.repair import read_complete
from sre.errors import InputError


@program
def main(
    source: Path,
    destination: Path,
    *,
    utt_prefix: Annotated[str, "Put before each utterance id"] = "",
    utt_suffix: Annotated[str, "Put after each utterance id"] = "",
    spk_prefix: Annotated[str, "Put before each speaker id"] = "",
    spk_suffix: Annotated[str, "Put after each speaker id"] = "",
) -> None:
    if any(map(str.isspace, utt_prefix + utt_suffix + spk_prefix + spk_suffix)):
        raise InputError("a prefix or suffix holds white space, which an id cannot; use - or _")
    lists = read_complete(source)
    renamed = lists.renamed(lambda key: utt_prefix + key + utt_suffix, lambda key: spk_prefix + key + spk_suffix)
    renamed.write(destination)


if __name__ == "__main__":
    main()
