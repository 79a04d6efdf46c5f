"""Make the transform that turns a UBM's statistics into MAP supervectors.

With --jfa it turns that model's speaker factors y into vectors with the same dot products as
the supervectors V y, but with only as many dimensions as y.
"""

from pathlib import Path
from typing import Annotated

import numpy as np

from sre.cli import program
from sre.errors import InputError
from sre.io.models import load_model, save_model
from sre.models.factors.jfa import Jfa
from sre.models.gmm.diagonal import DiagGmm
from sre.models.transforms.chain import Affine, MapSupervector, Transform
from sre.training.training_set import require_positive


@program
def main(
    ubm: Path,
    transform_out: Path,
    *,
    relevance: Annotated[float, "MAP relevance factor"] = 16.0,
    jfa: Annotated[Path | None, "A JFA that was trained on this UBM's statistics"] = None,
) -> None:
    require_positive(relevance=relevance)
    gmm = load_model(ubm, DiagGmm)
    weights, (count, dim) = gmm.model.weights, gmm.model.means.shape
    if jfa is None:
        save_model(transform_out, Transform((count, 1 + dim), (MapSupervector(weights, relevance),)), gmm.fingerprint)
        return
    factors = load_model(jfa, Jfa)
    if factors.built_on not in ("", gmm.fingerprint) or factors.model.takes.sizes != (count, 1 + dim):
        raise InputError(f"{jfa} was not trained on the statistics of {ubm}; give the UBM that it was trained with")
    matrix = factors.model.supervector_root(weights).T
    save_model(transform_out, Transform((len(matrix),), (Affine(np.zeros(len(matrix)), matrix),)), factors.fingerprint)


if __name__ == "__main__":
    main()
