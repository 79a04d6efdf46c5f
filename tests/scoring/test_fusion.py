"""Fusion and calibration, on scores whose true likelihood ratios are known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import check_grad
from sklearn.linear_model import LogisticRegression

from sre.conditions import CHANNELS, Traits, on_route
from sre.errors import InputError
from sre.evaluation import NAMED_POINTS, Detection
from sre.scoring.development import Development, Evidence
from sre.scoring.folds import Folds
from sre.scoring.fusion_training import FusionOptions, fit_fusion
from sre.scoring.logistic import LogisticLoss, fit_logistic
from sre.scoring.mlp import Objective

LINEAR, SIDE, MLP = FusionOptions(), FusionOptions(side_info=True), FusionOptions("mlp")
LANDLINE, CELLULAR, MIC = (CHANNELS.index(name) for name in ("landline", "cellular", "mic"))


def sides(channels):
    return Traits(np.asarray(channels, np.int8), np.zeros(len(channels), np.int8))


def trials(seed=0, speakers=200, count=12000, separations=(2.0, 1.5)):
    """Independent unit-variance scores, so the true LLR is scores . separations."""
    rng = np.random.default_rng(seed)
    is_target = rng.random(count) < 0.25
    models = rng.integers(speakers, size=count)
    tests = np.where(is_target, models, (models + rng.integers(1, speakers, count)) % speakers)
    scores = rng.standard_normal((count, len(separations))) + np.outer(is_target - 0.5, separations)
    channels = rng.choice([LANDLINE, CELLULAR], (2, count))
    evidence = Evidence(scores, *map(sides, channels), rng.uniform(2, 30, (count, 2)))
    return Development(evidence, is_target, np.column_stack([models, tests]), np.ones(count))


def with_scores(development, scores):
    return replace(development, evidence=replace(development.evidence, scores=scores))


def train(development, options):
    return fit_fusion("abcd"[: development.evidence.scores.shape[1]], development, options)


def cllr(fusion, development):
    return Detection(fusion.llrs(development.evidence), development.is_target).cllr()


def is_cross(development):
    return on_route("cross", development.evidence.models, development.evidence.tests)


@pytest.mark.parametrize("prior", [0.5, 0.01])
def test_newton_agrees_with_scikit_learn(prior):
    development = trials(count=2000)
    scores, loss = development.evidence.scores, LogisticLoss(development, prior)
    found = fit_logistic(loss, np.column_stack([scores, np.ones(2000)]), np.diag([0.01, 0.01, 0]))
    oracle = LogisticRegression(C=100, solver="newton-cholesky", tol=1e-12)
    oracle.fit(scores, development.is_target, loss.weights)
    expected = [*oracle.coef_[0], oracle.intercept_[0] - np.log(prior / (1 - prior))]
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_the_loss_is_cllr_at_even_odds():
    development = trials(count=500)
    llrs = 40 * development.evidence.scores[:, 0]
    assert LogisticLoss(development, 0.5)(llrs)[0] == pytest.approx(Detection(llrs, development.is_target).cllr())


def test_the_nets_gradient_matches_finite_differences():
    development, rng = trials(count=50), np.random.default_rng(0)
    loss = LogisticLoss(development, 0.1)
    objective = Objective(development.evidence.scores, rng.standard_normal((2, 7)), rng.standard_normal(50), loss, 0.1)
    assert check_grad(lambda x: objective(x)[0], lambda x: objective(x)[1], rng.standard_normal(objective.size)) < 1e-5


@pytest.mark.parametrize("options", [LINEAR, SIDE, MLP])
def test_the_output_is_the_true_llr_whatever_the_scale_of_the_scores(options):
    development, unseen = (with_scores(one, one.evidence.scores * [1e-4, 300] + 7) for one in (trials(), trials(1)))
    trained = train(development, options)
    errors = trained.fusion.llrs(unseen.evidence) - trials(1).evidence.scores @ [2.0, 1.5]
    assert np.abs(errors).mean() < 0.2
    assert trained.is_held_out.all()
    held_out = Detection(trained.held_out_llrs, development.is_target)
    assert held_out.cllr() - held_out.min_cllr() < 0.015


def test_one_system_is_calibrated_and_keeps_its_order():
    development = trials(separations=(3.0,))
    linear = train(development, LINEAR).fusion.combiners[0]
    assert (linear.weights[0], linear.bias) == pytest.approx((3, 0), abs=0.2)


def test_useless_constant_and_duplicate_systems_do_no_harm():
    def padded(development):
        good, useless = development.evidence.scores.T
        return with_scores(development, np.column_stack([good, good, useless, np.full(len(good), 0.1)]))

    development, unseen = trials(separations=(3.0, 0.0)), trials(1, separations=(3.0, 0.0))
    alone = cllr(train(development.of_systems([0]), LINEAR).fusion, unseen.of_systems([0]))
    assert cllr(train(padded(development), LINEAR).fusion, padded(unseen)) < alone + 0.003


@pytest.mark.slow
def test_the_net_learns_what_a_line_cannot_and_otherwise_matches_it():
    def bent(development):
        scores = development.evidence.scores
        return with_scores(development, np.column_stack([scores[:, 0], scores[:, 1] + 1.5 * scores[:, 0] ** 2]))

    development, unseen = (trials(seed, speakers=24, separations=(1.0, 2.5)) for seed in (0, 1))
    linear, net = (cllr(train(development, options).fusion, unseen) for options in (LINEAR, MLP))
    assert net < linear + 0.004
    linear, net = (cllr(train(bent(development), options).fusion, bent(unseen)) for options in (LINEAR, MLP))
    assert net < linear - 0.1


def test_each_kind_of_trial_has_its_own_net_and_threshold_unless_it_is_rare():
    development = trials()
    development = with_scores(development, development.evidence.scores - 2.0 * is_cross(development)[:, None])
    fusion, evidence = train(development, MLP).fusion, development.evidence
    assert fusion.routes == ("single", "cross")
    assert cllr(fusion, development) < cllr(train(development, LINEAR).fusion, development) - 0.1
    for name, point in NAMED_POINTS.items():
        margins = fusion.llrs(evidence) - fusion.threshold(name, evidence.models, evidence.tests)
        for rows in is_cross(development), ~is_cross(development):
            detection = Detection(margins[rows], development.is_target[rows])
            assert detection.actual_dcf(point, 0.0) == pytest.approx(detection.min_dcf(point))
    few_cross = development.take(~is_cross(development) | (np.arange(len(development)) < 100))
    assert train(few_cross, MLP).fusion.routes == ("all",)


def degraded(seed):
    """Short tests separate the classes less, and cross-channel trials score lower."""
    development = trials(seed, separations=(0.0,))
    separation = np.log(development.evidence.seconds[:, 1]) + 0.3
    shifts = (development.is_target - 0.5) * separation - is_cross(development)
    return with_scores(development, development.evidence.scores + shifts[:, None])


def test_side_information_helps_and_stays_sane_outside_its_training():
    plain, fusion = (train(degraded(0), options).fusion for options in (LINEAR, SIDE))
    assert cllr(fusion, degraded(1)) < cllr(plain, degraded(1)) - 0.03

    def llrs(model_channel, test_channel, seconds, using=fusion):
        scores = np.array([[-3.0], [3.0]])
        return using.fuse(scores, sides([model_channel] * 2), sides([test_channel] * 2), seconds, seconds)

    np.testing.assert_allclose(llrs(0, LANDLINE, 0), llrs(0, 0, 0, plain))
    np.testing.assert_allclose(llrs(MIC, LANDLINE, 0), llrs(0, 0, 0), atol=1.5)
    np.testing.assert_allclose(llrs(0, 0, 1e6), llrs(0, 0, 31))
    np.testing.assert_allclose(llrs(0, 0, 0.01), llrs(0, 0, 1))
    assert 0 < np.diff(llrs(0, 0, 1)) < np.diff(llrs(0, 0, 31))


@pytest.mark.parametrize("options", [LINEAR, SIDE, MLP])
@pytest.mark.parametrize(("speakers", "count"), [(2, 12), (3, 30), (4, 40), (24, 2000)])
def test_separable_and_tiny_sets_give_modest_llrs(options, speakers, count):
    development = trials(speakers=speakers, count=count, separations=(30.0, 20.0))
    trained = train(development, options)
    llrs = trained.fusion.llrs(development.evidence)
    assert np.array_equal(llrs > 0, development.is_target) and np.abs(llrs).max() < (12 if options is MLP else 9)
    assert trained.is_held_out.any() == (speakers > 3)


@pytest.mark.parametrize("options", [SIDE, MLP])
def test_trials_without_speech_are_left_out_and_get_zero(options):
    development = trials(speakers=24, count=1500)
    silent = np.arange(1500) % 7 == 0
    development = with_scores(development, development.evidence.scores * ~silent[:, None])
    trained = train(development, options)
    llrs = trained.fusion.llrs(development.evidence)
    assert not llrs[silent].any() and not trained.held_out_llrs[silent].any()
    np.testing.assert_array_equal(llrs, train(development.take(~silent), options).fusion.llrs(development.evidence))
    with pytest.raises(InputError, match="with speech"):
        train(development.take(silent | development.is_target), options)


@pytest.mark.parametrize("options", [SIDE, MLP])
def test_rounding_in_the_scores_stays_rounding(options):
    development = trials(speakers=24, count=20000)
    noise = np.random.default_rng(5).normal(0, 1e-5, (20000, 2))
    shaken = with_scores(development, development.evidence.scores + noise)
    first, second = (train(one, options).fusion.llrs(development.evidence) for one in (development, shaken))
    np.testing.assert_allclose(first, second, atol=1e-3)


@pytest.mark.parametrize("groups", [4, 6])
def test_folds_score_every_trial_once_without_having_seen_its_speakers(groups):
    development = trials(speakers=11, count=600)
    splits = list(Folds(development, groups).splits(development))
    assert (sum(scored for _, scored in splits) == 1).all()
    for training, scored in splits:
        assert training.any() and not np.isin(development.persons[scored], development.persons[training]).any()


def test_a_thinned_sample_stands_for_all_trials():
    development = trials(count=100000)
    sample = development.thinned(4000, np.exp(development.evidence.scores[:, 0] / 2))
    assert len(sample) < 5500
    assert sample.weights.sum() == pytest.approx(100000, rel=0.04)
    np.testing.assert_allclose(sample.standardisation(), development.standardisation(), atol=0.06)
