"""Make a back end that scores by the cosine of transformed vectors."""

from pathlib import Path

from sre.cli import program
from sre.io.models import load_model, save_model
from sre.models.backends.cosine import Cosine
from sre.models.transforms.chain import Transform


@program
def main(transform: Path, backend_out: Path) -> None:
    stored = load_model(transform, Transform)
    save_model(backend_out, Cosine(stored.model), stored.built_on)


if __name__ == "__main__":
    main()
