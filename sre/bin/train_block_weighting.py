"""Train the transform from statistics to channel-compensated, discriminantly weighted supervectors.

The eigenchannels of <jfa> are removed from each recording's statistics. One matrix, which is
trained here, then weights every Gaussian's block.
"""

from pathlib import Path

from sre.cli import program
from sre.training.speaker_lists import read_spk2utt
from sre.training.transforms import train_block_weighting


@program
def main(jfa: Path, spk2utt: str, stats_rspecifier: str, transform_out: Path) -> None:
    train_block_weighting(jfa, stats_rspecifier, read_spk2utt(spk2utt)).save(transform_out)


if __name__ == "__main__":
    main()
