"""Make a GMM-UBM back end, which enrols speakers by MAP adaptation of the means and scores tests frame by frame."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from sre.cli import program
from sre.io.models import load_model, save_model
from sre.models.backends.gmm_ubm import GmmUbm
from sre.models.gmm.diagonal import DiagGmm


@program
def main(
    ubm: Path,
    backend_out: Path,
    *,
    relevance: Annotated[float, "The number of frames that moves a mean halfway to them"] = 16.0,
    top_n: Annotated[int, "Score each frame on this many of the UBM's best Gaussians"] = 20,
    exact: Annotated[bool, "Enrol with exact posteriors, without Gaussian selection or pruning"] = False,
) -> None:
    stored = load_model(ubm, DiagGmm)
    save_model(backend_out, GmmUbm(replace(stored.model, exact=exact), relevance, top_n), stored.built_on)


if __name__ == "__main__":
    main()
