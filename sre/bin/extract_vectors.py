"""Turn each recording into a vector, with any extractor.

The model decides what goes in and what comes out: features give GLDS vectors; statistics give
speaker factors (a JFA), i-vectors or supervectors; a transform projects vectors.
"""

from pathlib import Path
from typing import Annotated

from sre.cli import program
from sre.io.models import load_model
from sre.io.tables import WHOLE, Part
from sre.pipeline.apply import apply_extractor, in_pairs
from sre.pipeline.kinds import EXTRACTORS


@program
def main(
    extractor: Path,
    input_rspecifier: str,
    vectors_wspecifier: str,
    *more: Annotated[str, "[<input-rspecifier> <vectors-wspecifier>]..."],
    part: Part = WHOLE,
) -> None:
    stored = load_model(extractor, *EXTRACTORS, mapped=True)
    apply_extractor(stored, in_pairs([input_rspecifier, vectors_wspecifier, *more]), part)


if __name__ == "__main__":
    main()
