"""Train nuisance attribute projection: remove the directions of most within-speaker variation."""

from pathlib import Path
from typing import Annotated, Any

from sre.cli import program
from sre.training.speaker_lists import read_spk2utt
from sre.training.transforms import train_nap


@program
def main(spk2utt: str, vectors_rspecifier: str, transform_out: Path, **options: Annotated[Any, "", train_nap]) -> None:
    train_nap(vectors_rspecifier, read_spk2utt(spk2utt), **options).save(transform_out)


if __name__ == "__main__":
    main()
