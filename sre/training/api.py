"""The public names of sre.training."""

from sre.errors import InputError
from sre.io.table_sources import Table
from sre.training.applying import compute_stats, enroll_models, extract_vectors, score_trials
from sre.training.audio import compute_features, new_front_end
from sre.training.backends import make_cosine_backend, make_gmm_backend, make_svm_backend, train_plda
from sre.training.cohorts import make_cohort
from sre.training.factors import train_ivector_extractor, train_jfa
from sre.training.fusion import apply_fusion, train_fusion
from sre.training.loading import load, load_table
from sre.training.speaker_lists import read_spk2utt
from sre.training.trained import Trained
from sre.training.transforms import (
    make_supervector_transform,
    train_block_weighting,
    train_fishvoice,
    train_glds,
    train_lda,
    train_nap,
    train_wccn,
)
from sre.training.ubm import pool_ubms, train_soft_gmm, train_ubm

__all__ = [
    "InputError", "Table", "Trained", "apply_fusion", "compute_features", "compute_stats", "enroll_models",
    "extract_vectors", "load", "load_table", "make_cohort", "make_cosine_backend", "make_gmm_backend",
    "make_supervector_transform", "make_svm_backend", "new_front_end", "pool_ubms", "read_spk2utt", "score_trials",
    "train_block_weighting", "train_fishvoice", "train_fusion", "train_glds", "train_ivector_extractor", "train_jfa",
    "train_lda", "train_nap", "train_plda", "train_soft_gmm", "train_ubm", "train_wccn",
]  # fmt: skip
