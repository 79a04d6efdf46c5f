"""Make an SVM back end: the background vectors, and the Gram matrix that all speakers' machines share.

sre-enroll-models then trains one machine for each speaker.
"""

from pathlib import Path
from typing import Annotated, Any

from sre.cli import program
from sre.training.backends import make_svm_backend
from sre.training.speaker_lists import read_spk2utt


@program
def main(
    spk2utt: str, vectors_rspecifier: str, backend_out: Path, **options: Annotated[Any, "", make_svm_backend]
) -> None:
    make_svm_backend(vectors_rspecifier, read_spk2utt(spk2utt), **options).save(backend_out)


if __name__ == "__main__":
    main()
