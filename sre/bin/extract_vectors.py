"""Turn each recording into a vector, with any extractor.

The model decides what goes in and what comes out: features give GLDS vectors; statistics give
speaker factors (a JFA), i-vectors or supervectors; a transform projects vectors.
"""

from pathlib import Path
from typing import Annotated, Any

from sre.cli import program
from sre.io.models import Stored, load_model
from sre.io.tables import WHOLE, Part
from sre.models.gmm.diagonal import DiagGmm
from sre.models.gmm.soft import SoftGmm
from sre.system.kinds import EXTRACTORS
from sre.system.table_batches import apply_extractors, in_pairs


@program
def main(
    extractor: Path,
    input_rspecifier: str,
    vectors_wspecifier: str,
    *more: Annotated[str, "[<input-rspecifier> <vectors-wspecifier>]..."],
    ubm: Annotated[Path | None, "Read features, and compute their statistics with this UBM on the way"] = None,
    part: Part = WHOLE,
) -> None:
    chain: list[Stored[Any]] = [load_model(ubm, DiagGmm, SoftGmm)] if ubm else []
    chain.append(load_model(extractor, *EXTRACTORS, mapped=True))
    apply_extractors(chain, in_pairs([input_rspecifier, vectors_wspecifier, *more]), part)


if __name__ == "__main__":
    main()
