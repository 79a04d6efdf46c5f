"""Print the utt2spk of a spk2utt list.

Also called as utils/spk2utt_to_utt2spk.pl.
"""

from sre.cli import program
from sre.data.repair import invert_spk2utt
from sre.io.lists import write_map


@program
def main(spk2utt: str = "-") -> None:
    write_map("-", dict(sorted(invert_spk2utt(spk2utt).items())))


if __name__ == "__main__":
    main()
