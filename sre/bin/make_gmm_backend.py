"""Make a GMM-UBM back end, which enrols speakers by MAP adaptation of the means and scores tests frame by frame."""

from pathlib import Path
from typing import Annotated, Any

from sre.cli import program
from sre.training.backends import make_gmm_backend


@program
def main(ubm: Path, backend_out: Path, **options: Annotated[Any, "", make_gmm_backend]) -> None:
    make_gmm_backend(ubm, **options).save(backend_out)


if __name__ == "__main__":
    main()
