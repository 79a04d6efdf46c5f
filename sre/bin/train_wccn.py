"""Train within-class covariance normalisation. The transform also centres the vectors."""

from pathlib import Path
from typing import Annotated, Any

from sre.cli import program
from sre.training.speaker_lists import read_spk2utt
from sre.training.transforms import train_wccn


@program
def main(spk2utt: str, vectors_rspecifier: str, transform_out: Path, **options: Annotated[Any, "", train_wccn]) -> None:
    train_wccn(vectors_rspecifier, read_spk2utt(spk2utt), **options).save(transform_out)


if __name__ == "__main__":
    main()
