"""Train a two-covariance PLDA back end, regularised for few speakers."""

from pathlib import Path
from typing import Annotated, Any

from sre.cli import program
from sre.training.backends import train_plda
from sre.training.speaker_lists import read_spk2utt


@program
def main(spk2utt: str, vectors_rspecifier: str, backend_out: Path, **options: Annotated[Any, "", train_plda]) -> None:
    train_plda(vectors_rspecifier, read_spk2utt(spk2utt), **options).save(backend_out)


if __name__ == "__main__":
    main()
