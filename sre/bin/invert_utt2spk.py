"""Print the spk2utt of an utt2spk list.

Also called as utils/utt2spk_to_spk2utt.pl.
"""

from sre.cli import program
from sre.io.datadir import by_speaker
from sre.io.lists import read_map, write_map


@program
def main(utt2spk: str = "-") -> None:
    groups = by_speaker(read_map(utt2spk))
    write_map("-", {speaker: " ".join(sorted(groups[speaker])) for speaker in sorted(groups)})


if __name__ == "__main__":
    main()
