"""sre.training beside the programs, and given bad arguments."""

import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sre import training as t
from sre.io.datadir import Utterance, write_data_dir
from sre.io.table_sources import ArrayTable
from sre.io.trials import read_scored
from sre.training import InputError

RNG = np.random.default_rng(0)
UTT2SPK = {f"s{speaker}-{take}": f"s{speaker}" for speaker in range(10) for take in range(4)}
KEYS, LABELS = list(UTT2SPK), list(UTT2SPK.values())
MEANS = RNG.normal(size=(10, 6)).repeat(4, axis=0) + RNG.normal(0, 0.4, (40, 6))
VECTORS = dict(zip(KEYS, MEANS.astype(np.float32)))
FEATURES = {key: (mean[:3] + RNG.normal(size=(60, 3))).astype(np.float32) for key, mean in VECTORS.items()}
TRIALS = [(speaker, key, speaker == UTT2SPK[key]) for speaker in sorted(set(LABELS)) for key in KEYS]
SCORES = {name: np.array([2.0 * trial[2] for trial in TRIALS]) + RNG.normal(size=len(TRIALS)) for name in "ab"}
for _array in [*VECTORS.values(), *FEATURES.values(), *SCORES.values()]:
    _array.flags.writeable = False


class Made:
    def __init__(self):
        self.ubm = t.train_ubm(FEATURES, num_gauss=4)
        self.stats = t.compute_stats(self.ubm, FEATURES)
        self.jfa = t.train_jfa(self.stats, UTT2SPK, [(UTT2SPK, 2)], rank_v=3)
        self.lda = t.train_lda(VECTORS, UTT2SPK, dim=4)
        self.svm = t.make_svm_backend(VECTORS, UTT2SPK)
        self.models = t.enroll_models(self.jfa, self.stats, UTT2SPK)


@pytest.fixture(scope="module")
def made():
    return Made()


@pytest.fixture
def files(made, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_data_dir("data", [Utterance(key, speaker, key, "x.wav") for key, speaker in UTT2SPK.items()])
    for name in "ubm", "jfa", "lda", "svm":
        getattr(made, name).save(name)
    made.stats.save("ark:stats")
    ArrayTable(FEATURES, "").save("ark:feats")
    ArrayTable(VECTORS, "").save("ark:vectors")
    Path("trials").write_text("".join(f"{m} {k} {'target' if same else 'nontarget'}\n" for m, k, same in TRIALS))
    for name, scores in SCORES.items():
        Path(name).write_text("".join(f"{m} {k} {score}\n" for (m, k, _), score in zip(TRIALS, scores)))


SAME = {
    "train-ubm --num-gauss=4 ark:feats out": lambda m: m.ubm,
    "pool-ubms ubm ubm out": lambda m: t.pool_ubms([m.ubm, "ubm"]),
    "train-soft-gmm --num-gauss=4 --align-columns=0:1 data/utt2spk ark:feats out": lambda m: t.train_soft_gmm(
        FEATURES, KEYS, num_gauss=4, align_columns="0:1"
    ),
    "train-jfa --rank-v=3 ark:stats data/utt2spk out data/utt2spk:2": lambda m: m.jfa,
    "train-ivector-extractor --rank=3 ark:stats out": lambda m: t.train_ivector_extractor(m.stats, rank=np.int64(3)),
    "train-glds data/spk2utt ark:feats out": lambda m: t.train_glds(FEATURES, UTT2SPK),
    "make-supervector-transform --jfa=jfa ubm out": lambda m: t.make_supervector_transform(m.ubm, jfa=m.jfa),
    "train-block-weighting jfa data/spk2utt ark:stats out": lambda m: t.train_block_weighting(m.jfa, m.stats, "data"),
    "train-nap --corank=2 data/spk2utt ark:vectors out": lambda m: t.train_nap(VECTORS, UTT2SPK, corank=2),
    "train-wccn data/spk2utt ark:vectors out": lambda m: t.train_wccn("ark:vectors", "data/utt2spk"),
    "train-lda --dim=4 data/spk2utt ark:vectors out": lambda m: m.lda,
    "train-fishvoice --dim=3 data/spk2utt ark:vectors out": lambda m: t.train_fishvoice(VECTORS, LABELS, dim=3),
    "train-plda --transform=lda data/spk2utt ark:vectors out": lambda m: t.train_plda(VECTORS, LABELS, transform=m.lda),
    "make-svm-backend --cost=5 data/spk2utt ark:vectors out": lambda m: t.make_svm_backend(VECTORS, UTT2SPK, cost=5),
    "make-cosine-backend lda out": lambda m: t.make_cosine_backend(t.load("lda")),
    "make-gmm-backend --top-n=2 ubm out": lambda m: t.make_gmm_backend(m.ubm, top_n=2),
    "make-cohort --method=zt svm ark:vectors data out": lambda m: t.make_cohort(m.svm, VECTORS, UTT2SPK, method="zt"),
    "train-fusion trials out a=a b=b": lambda m: t.train_fusion(TRIALS[::-1], {n: s[::-1] for n, s in SCORES.items()}),
}


@pytest.mark.parametrize("command", SAME, ids=lambda command: command.split()[0])
def test_a_function_and_its_program_write_the_same_file(run, made, files, command):
    run(*command.split())
    trained = SAME[command](made)
    assert trained.fingerprint == t.load("out").fingerprint
    trained.save("ours")
    assert Path("ours").read_bytes() == Path("out").read_bytes()


def test_scores_are_those_of_the_programs(run, made, files):
    cohort = t.make_cohort(made.jfa, made.stats, UTT2SPK, method="tz")
    cohort.save("cohort")
    run("compute-stats", "ubm", "ark:feats", "ark:again")
    run("enroll-models", "jfa", "data/spk2utt", "ark:again", "ark:models")
    run("score-trials", "--cohort=cohort", "jfa", "ark:models", "ark:again", "trials", "scores")
    scores = t.score_trials(made.jfa, made.models, made.stats, TRIALS, cohort)
    np.testing.assert_array_equal(scores, read_scored("scores")[1].astype(np.float32))
    np.testing.assert_array_equal(scores, t.score_trials("jfa", "ark:models", "ark:again", "trials", "cohort"))

    fusion = t.train_fusion(TRIALS, SCORES)
    fusion.save("fusion")
    run("apply-fusion", "fusion", "trials", "fused", "a=a", "b=b")
    np.testing.assert_allclose(t.apply_fusion(fusion, TRIALS, SCORES), read_scored("fused")[1], rtol=1e-6)


@given(st.permutations(range(len(KEYS))))
def test_neither_the_order_nor_the_form_of_the_arguments_matters(made, order):
    keys = [KEYS[position] for position in order]
    groups = {speaker: [key for key in keys if UTT2SPK[key] == speaker] for speaker in map(UTT2SPK.get, keys)}
    assert t.train_lda({key: VECTORS[key] for key in keys}, groups, dim=4).fingerprint == made.lda.fingerprint
    from_rows = t.train_lda(MEANS[list(order)], np.array(order) // 4, dim=4)
    np.testing.assert_allclose(from_rows.model.extract(MEANS), made.lda.model.extract(MEANS), atol=1e-5)


def test_a_checkpoint_outlives_a_model_that_cannot_be_saved(made, files):
    with pytest.raises(OSError):
        t.train_ubm(FEATURES, save_to="missing/ubm", num_gauss=4, checkpoint="state")
    assert os.path.exists("state")
    assert t.train_ubm(FEATURES, num_gauss=4, checkpoint="state").fingerprint == made.ubm.fingerprint
    assert not os.path.exists("state")


def spoilt(table, array):
    return {**table, "s3-1": array}


BAD = {
    "features, key s3-1: holds NaN": lambda m: t.train_ubm(spoilt(FEATURES, np.full((9, 3), np.nan))),
    "features, key s3-1: holds int16": lambda m: t.train_glds(spoilt(FEATURES, np.ones((9, 3), np.int16)), UTT2SPK),
    "features, key s3-1: has shape (9, 4)": lambda m: t.compute_stats(m.ubm, spoilt(FEATURES, np.ones((9, 4)))),
    "features, key 0: has shape (9, 0)": lambda m: t.train_ubm([np.ones((9, 0))]),
    "features: none of the 1": lambda m: t.train_soft_gmm(np.empty((0, 3))),
    "features is empty": lambda m: t.train_ubm({}),
    "features: expected a dict": lambda m: t.train_ubm(iter(FEATURES.values())),
    "features lacks 1 of the keys needed: x": lambda m: t.train_ubm(FEATURES, utt2spk=["x"]),
    "num_gauss=2.5 is not a valid value; expected int": lambda m: t.train_ubm(FEATURES, num_gauss=2.5),
    "num_gauss=0: expected a number above 0": lambda m: t.train_ubm(FEATURES, num_gauss=0),
    "train_ubm has no parameter n_components; it has": lambda m: t.train_ubm(FEATURES, n_components=4),
    "stats: the record s0-0 is not a matrix of counts": lambda m: t.train_ivector_extractor(FEATURES),
    "stats lacks 1 of the keys needed: x": lambda m: t.train_jfa(m.stats, UTT2SPK | {"x": "y"}),
    "u_lists: expected a list of pairs": lambda m: t.train_jfa(m.stats, UTT2SPK, (UTT2SPK, 2)),
    "diagonal='full' is not a valid value": lambda m: t.train_jfa(m.stats, UTT2SPK, diagonal="full"),
    "raise rank_v or use diagonal='fixed'": lambda m: t.train_jfa(m.stats, UTT2SPK, rank_v=0),
    "speakers: x is listed for both a and b": lambda m: t.train_jfa(m.stats, {"a": ["x"], "b": ["x"]}),
    "vectors, key s3-1: has shape (5,)": lambda m: t.train_plda(spoilt(VECTORS, np.ones(5)), UTT2SPK),
    "vectors, key s3-1: holds NaN, infinity or": lambda m: t.train_nap(spoilt(VECTORS, np.full(6, 1e300)), UTT2SPK),
    "vectors holds matrices; give vectors, or a transform": lambda m: t.train_wccn(m.stats, UTT2SPK),
    "speakers: 39 labels for the 40 recordings of vectors": lambda m: t.train_lda(MEANS, LABELS[1:]),
    "speakers: nan cannot name": lambda m: t.train_lda(MEANS, [np.nan] * 40),
    "speakers: training needs at least two speakers": lambda m: t.train_fishvoice(MEANS, [0] * 40),
    "speakers: NAP needs a speaker with two": lambda m: t.train_nap(MEANS, range(40)),
    "speakers: a cohort needs 3": lambda m: t.make_cohort(m.svm, VECTORS, {"s0-0": "s0"}),
    "speakers, key a: list one or more": lambda m: t.enroll_models(m.jfa, m.stats, {"a": []}),
    "shrinkage=nan is not a valid value": lambda m: t.train_lda(MEANS, LABELS, shrinkage=np.nan),
    "normalize_length='false' is not": lambda m: t.train_lda(MEANS, LABELS, normalize_length="false"),
    "transform: expected a trained Transform": lambda m: t.train_plda(VECTORS, UTT2SPK, transform=m.ubm),
    "inputs was made with another front end or model": lambda m: t.extract_vectors(
        m.jfa, t.compute_stats(t.train_ubm(FEATURES, num_gauss=4, num_iters=0), FEATURES)
    ),
    "cohort was made with another back end": lambda m: t.score_trials(
        m.jfa, m.models, m.stats, TRIALS, t.make_cohort(m.svm, VECTORS, UTT2SPK)
    ),
    "models does not hold models": lambda m: t.score_trials(m.jfa, m.stats, m.models, TRIALS),
    "models lacks 1 of the keys needed: x": lambda m: t.score_trials(m.jfa, m.models, m.stats, [("x", "s0-0")]),
    "tests lacks 1 of the keys needed: x": lambda m: t.score_trials(m.jfa, m.models, m.stats, [("s0", "x")]),
    "trials[0]: give every trial as": lambda m: t.score_trials(m.jfa, m.models, m.stats, ("s0", "s0-0")),
    "trials[1]: s0 s0-0 is also trials[0]": lambda m: t.train_fusion(TRIALS[:1] * 2, SCORES),
    "trials[0]: unknown label 'yes'": lambda m: t.train_fusion([("a", "b", "yes")], SCORES),
    "trials: fusion needs target and nontarget": lambda m: t.train_fusion([trial[:2] for trial in TRIALS], SCORES),
    "scores['a']: has shape (399,)": lambda m: t.train_fusion(TRIALS, {"a": SCORES["a"][1:]}),
    "scores: expected a dict": lambda m: t.train_fusion(TRIALS, SCORES["a"]),
    "audio: expected a dict or a list": lambda m: t.compute_features("a.wav"),
    "key 0: missing.wav": lambda m: t.compute_features(["missing.wav"]),
    "with side='A' or side='B'": lambda m: t.compute_features([(np.ones((800, 2)), 8000)]),
    "num_ceps=30 needs at least as many filters; raise num_mel_bins": lambda m: t.new_front_end(num_ceps=30),
}


@pytest.mark.parametrize("message", BAD)
def test_a_bad_argument_is_named(made, message):
    with pytest.raises(InputError) as raised:
        BAD[message](made)
    assert message in str(raised.value)
