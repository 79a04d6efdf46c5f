"""The kinds of model that the generic programs and the deployed system accept. A new subsystem is listed here."""

from pathlib import Path
from typing import Any

from sre.errors import InputError
from sre.io.models import Header, Stored, load_model
from sre.models.cosine import Cosine
from sre.models.glds import Glds
from sre.models.gmm import DiagGmm
from sre.models.gmm_ubm import GmmUbm
from sre.models.ivector import IvectorExtractor
from sre.models.jfa import Jfa
from sre.models.plda import Plda
from sre.models.soft_gmm import SoftGmm
from sre.models.svm import Svm
from sre.models.transforms import Transform
from sre.scoring.cohort import Cohort

EXTRACTORS: tuple[type[Any], ...] = (DiagGmm, Glds, IvectorExtractor, Jfa, SoftGmm, Transform)
BACKENDS: tuple[type[Any], ...] = (Cosine, GmmUbm, Jfa, Plda, Svm)


def load_cohort(path: Path, backend: Header) -> Stored[Cohort]:
    cohort = load_model(path, Cohort, mapped=True)
    if cohort.built_on != backend.fingerprint:
        raise InputError(f"{path} was made with another back end than {backend.path}; make it again")
    return cohort
