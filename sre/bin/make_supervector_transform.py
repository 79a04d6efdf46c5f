"""Make the transform that turns a UBM's statistics into MAP supervectors.

With --jfa it turns that model's speaker factors y into vectors with the same dot products as
the supervectors V y, but with only as many dimensions as y.
"""

from pathlib import Path
from typing import Annotated, Any

from sre.cli import program
from sre.training.transforms import make_supervector_transform


@program
def main(ubm: Path, transform_out: Path, **options: Annotated[Any, "", make_supervector_transform]) -> None:
    make_supervector_transform(ubm, **options).save(transform_out)


if __name__ == "__main__":
    main()
