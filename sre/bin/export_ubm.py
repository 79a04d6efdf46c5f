"""Write a UBM as a diagonal GMM file for Kaldi's gmm-global-* programs."""

from pathlib import Path
from typing import Annotated

from sre.cli import program
from sre.io.kaldi_gmm import write_kaldi_gmm
from sre.io.models import load_model
from sre.models.gmm.diagonal import DiagGmm
from sre.models.gmm.shortlists import coefficients_of


@program
def main(
    ubm: Path, kaldi_gmm_out: str, *, binary: Annotated[bool, "Write Kaldi's binary form, not text"] = True
) -> None:
    gmm = load_model(ubm, DiagGmm).model
    write_kaldi_gmm(kaldi_gmm_out, gmm.weights, coefficients_of(gmm.weights, gmm.means, gmm.variances), binary)


if __name__ == "__main__":
    main()
