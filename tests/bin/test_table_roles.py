"""Inputs given as models, and models given as inputs."""

from pathlib import Path

import numpy as np
import pytest

from sre.io.models import save_model
from sre.io.tables import TableWriter
from sre.io.trials import read_scored
from sre.models.backends.gmm_ubm import GmmUbm
from sre.models.factors.jfa import Jfa
from sre.models.gmm.diagonal import DiagGmm
from sre.models.transforms.chain import unit_length

DIM, SPEAKERS = 33, 60
KEYS = [f"s{speaker}-{take}" for speaker in range(SPEAKERS) for take in range(4)]
# In each, a model has the size of an input.
VECTOR_BACKENDS = {
    "wccn": (["train-wccn"], "make-cosine-backend"),
    "nap": (["train-nap", "--corank=3"], "make-cosine-backend"),
    "plda": (["train-lda", "--dim=16"], "train-plda"),
    "svm": (["train-lda", "--dim=32"], "make-svm-backend"),
}


@pytest.fixture(autouse=True)
def lists(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("spk2utt").write_text("".join(f"s{n} {' '.join(KEYS[4 * n : 4 * n + 4])}\n" for n in range(SPEAKERS)))
    Path("singles").write_text("".join(f"{key} {key}\n" for key in KEYS))
    Path("trials").write_text("".join(f"{model} {test}\n" for model in KEYS[:40:4] for test in KEYS[:40]))


def write_inputs(arrays, fingerprint):
    with TableWriter("ark:inputs", fingerprint) as writer:
        for key, array in zip(KEYS, arrays):
            writer.write(key, array.astype(np.float32))


def vectors(offset):
    rng = np.random.default_rng(0)
    return offset + rng.normal(size=(SPEAKERS, DIM)).repeat(4, axis=0) + rng.normal(0, 0.4, (len(KEYS), DIM))


def train(run, name):
    transform, backend = VECTOR_BACKENDS[name]
    run(*transform, "spk2utt", "ark:inputs", "transform.mdl")
    if backend == "make-cosine-backend":
        run(backend, "transform.mdl", "final.mdl")
    else:
        run(backend, "--transform=transform.mdl", "spk2utt", "ark:inputs", "final.mdl")


def check_slips(run, form):
    """The right tables score alike in this form, and every slip is refused."""
    run("enroll-models", "final.mdl", "singles", "ark:inputs", "ark,t:models")
    models, inputs = form.format("models"), form.format("inputs")
    run("score-trials", "final.mdl", "ark:models", "ark:inputs", "trials", "expected")
    run("score-trials", "final.mdl", models, inputs, "trials", "scores")
    assert Path("scores").read_text() == Path("expected").read_text()
    assert "sre-enroll-models" in run.fails("score-trials", "final.mdl", inputs, inputs, "trials", "wrong")
    assert "enrolled" in run.fails("score-trials", "final.mdl", models, models, "trials", "wrong")
    assert "enrolled" in run.fails("score-trials", "final.mdl", inputs, models, "trials", "wrong")
    assert "holds enrolled models" in run.fails("enroll-models", "final.mdl", "singles", models, "ark:wrong")
    assert not Path("wrong").exists()


FORMS = pytest.mark.parametrize(("fingerprint", "form"), [("x", "ark:{}"), ("", "ark:{}"), ("", "ark:cat {} |")])


@FORMS
@pytest.mark.parametrize("name", VECTOR_BACKENDS)
@pytest.mark.parametrize("scale", [np.asarray, unit_length])
def test_vector_back_ends(run, name, scale, fingerprint, form):
    write_inputs(scale(vectors(1)), fingerprint)
    train(run, name)
    check_slips(run, form)
    if name == "wccn":
        trials, scores = read_scored("scores")
        assert scores[[trials.name(row) for row in range(len(trials))].index("s0-0 s0-0")] == pytest.approx(1)


def test_centred_unit_vectors_show_by_matching_the_tests(run):
    write_inputs(unit_length(vectors(0)), "")
    train(run, "wccn")
    run("enroll-models", "final.mdl", "singles", "ark:inputs", "ark:| cat >models")
    run("score-trials", "final.mdl", "ark:models", "ark:inputs", "trials", "scores")
    for table in "ark:inputs", "ark:models":
        assert "of one kind with the tests" in run.fails("score-trials", "final.mdl", table, table, "trials", "-")


@pytest.mark.parametrize("cost", [0.01, 1, 100])
def test_soft_machines_pass(run, cost):
    write_inputs(vectors(1), "")
    train(run, "svm")
    run("make-svm-backend", f"--cost={cost}", "--transform=transform.mdl", "spk2utt", "ark:inputs", "final.mdl")
    run("enroll-models", "final.mdl", "singles", "ark:inputs", "ark:| cat >models")
    run("score-trials", "final.mdl", "ark:models", "ark:inputs", "trials", "scores")


@pytest.mark.parametrize("offset", [0, 3])
def test_scaling_to_unit_length_is_no_enrolment(run, offset):
    write_inputs(vectors(offset), "")
    train(run, "wccn")
    run("normalize-length", "ark:inputs", "ark:unit")
    assert "sre-enroll-models" in run.fails("score-trials", "final.mdl", "ark:unit", "ark:inputs", "trials", "-")


def test_inputs_from_another_domain_pass(run):
    write_inputs(unit_length(vectors(0) * np.geomspace(1, 0.01, DIM)), "")
    train(run, "wccn")
    write_inputs(unit_length(vectors(0.5)), "")
    run("enroll-models", "final.mdl", "singles", "ark:inputs", "ark:| cat >models")
    run("score-trials", "final.mdl", "ark:models", "ark:inputs", "trials", "scores")


@FORMS
@pytest.mark.parametrize("name", ["gmm", "jfa"])
def test_matrix_back_ends(run, name, fingerprint, form):
    rng = np.random.default_rng(0)
    write_inputs(rng.uniform(1, 2, (len(KEYS), 4, 3)), fingerprint)
    gmm = GmmUbm(DiagGmm(np.full(4, 0.25), rng.normal(size=(4, 3)), np.ones((4, 3))))
    save_model("final.mdl", gmm if name == "gmm" else Jfa(*rng.normal(size=(2, 4, 2, 2)).astype("f4")), fingerprint)
    check_slips(run, form)
