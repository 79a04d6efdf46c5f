from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax
from scipy.stats import norm

from sre.errors import InputError
from sre.models.backends import gmm_ubm
from sre.models.backends.gmm_ubm import GmmUbm
from sre.models.gmm import diagonal as gmm_module
from sre.models.gmm.diagonal import DiagGmm, pool

NO_SPEECH = np.zeros((0, 0), np.float32)


def random_gmm(num_gauss, dim, seed=0, offset=0.0):
    """As with cepstra, the later dimensions tell the Gaussians apart less."""
    random = np.random.default_rng(seed)
    reach = 3 / (1 + np.arange(dim) / 2)
    means = offset + reach * random.normal(size=(num_gauss, dim))
    variances = np.exp(0.15 * reach * random.normal(size=(num_gauss, dim)))
    return DiagGmm(random.dirichlet(np.full(num_gauss, 8.0)), means, variances)


def draw(gmm, count, seed=0):
    random = np.random.default_rng(seed)
    chosen = random.choice(gmm.num_gauss, count, p=gmm.weights)
    return random.normal(gmm.means[chosen], np.sqrt(gmm.variances[chosen])).astype(np.float32)


def joint(gmm, frames):
    return np.log(gmm.weights) + norm.logpdf(frames[:, None], gmm.means, np.sqrt(gmm.variances)).sum(axis=2)


def literal_statistics(gmm, frames):
    posteriors = softmax(joint(gmm, frames), axis=1)
    counts = posteriors.sum(axis=0)[:, None]
    return np.hstack([counts, (posteriors.T @ frames - counts * gmm.means) / np.sqrt(gmm.variances)])


@given(st.integers(1, 140), st.integers(1, 40), st.integers(1, 60), st.sampled_from([0.0, 1000.0]))
def test_exact_statistics_and_likelihoods_follow_the_equations(num_gauss, dim, count, offset):
    gmm = replace(random_gmm(num_gauss, dim, offset=offset), exact=True)
    frames = draw(gmm, count)
    np.testing.assert_allclose(gmm.extract([frames])[0], literal_statistics(gmm, frames), atol=1e-3)
    np.testing.assert_allclose(gmm.log_likelihoods(frames), logsumexp(joint(gmm, frames), axis=1), atol=1e-3)


@pytest.mark.parametrize("num_gauss", [30, 203, 1030])
def test_selection_keeps_nearly_all_of_the_posterior(num_gauss):
    gmm = random_gmm(num_gauss, 30)
    frames = draw(gmm, 2000)
    fast, exact = gmm.extract([frames])[0], replace(gmm, exact=True).extract([frames])[0]
    assert fast[:, 0].sum() == pytest.approx(len(frames))
    assert np.corrcoef(fast[:, 1:].ravel(), exact[:, 1:].ravel())[0, 1] > 0.995
    lost = replace(gmm, exact=True).log_likelihoods(frames) - gmm.log_likelihoods(frames)
    assert lost.min() > -1e-3 and lost.mean() < 0.1


@pytest.mark.parametrize("unit", [0.01, 1.0, 100.0])
def test_estimates_are_thin_and_close_whatever_the_unit_of_the_features(unit):
    gmm = random_gmm(200, 30)
    gmm = DiagGmm(gmm.weights, unit * gmm.means, unit**2 * gmm.variances)
    frames, aligner = draw(gmm, 300), gmm.aligner
    z = (frames - aligner.centre) / aligner.scale
    terms = np.column_stack([np.ones(len(z)), z, z**2])
    errors = terms @ aligner.selection.projection @ aligner.selection.estimators.T - aligner.scores(frames)
    assert aligner.selection.projection.shape[1] < 40
    assert 0 < errors.mean() < 6 and errors.std() < 3


def test_a_frame_counts_the_same_in_any_company(monkeypatch):
    monkeypatch.setattr(gmm_module, "BATCH_FRAMES", 500)
    monkeypatch.setattr("sre.models.gmm.posteriors.FRAMES_AT_A_TIME", 256)
    gmm = random_gmm(800, 12)
    recordings = [draw(gmm, count, count) for count in (300, 1, 700, 40)]
    together = gmm.extract([*recordings, NO_SPEECH])
    np.testing.assert_allclose(together[:-1], [gmm.extract([frames])[0] for frames in recordings], atol=1e-3)
    np.testing.assert_allclose(together.sum(axis=0), gmm.extract([np.vstack(recordings)[::-1]])[0], atol=1e-3)
    assert not together[-1].any() and not gmm.extract([NO_SPEECH]).any()


@pytest.mark.parametrize("num_gauss", [3, 800])
def test_wild_frames_give_finite_statistics(num_gauss):
    frames = np.array([[3e38, -3e38, 0], [1e4, 0, 0], [0, 0, 0]], np.float32)
    statistics = random_gmm(num_gauss, 3).extract([frames])[0]
    assert np.isfinite(statistics).all() and statistics[:, 0].sum() == pytest.approx(3)


def test_identical_gaussians_share_every_frame():
    gmm = DiagGmm(np.full(800, 1 / 800), np.zeros((800, 4)), np.ones((800, 4)))
    assert gmm.extract([draw(gmm, 50)])[0, :, 0].sum() == pytest.approx(50)


def test_a_pool_is_the_mean_of_its_densities():
    parts = [replace(random_gmm(size, 5, size), exact=True) for size in (8, 4)]
    frames = draw(parts[0], 20)
    expected = np.logaddexp(*(part.log_likelihoods(frames) for part in parts)) - np.log(2)
    np.testing.assert_allclose(replace(pool(parts), exact=True).log_likelihoods(frames), expected, atol=1e-4)


def test_unusable_models_and_features_are_refused():
    gmm = random_gmm(4, 3)
    for change in ({"variances": 0 * gmm.variances}, {"weights": gmm.weights[:2]}, {"means": gmm.means * np.nan}):
        with pytest.raises(InputError):
            replace(gmm, **change)
    with pytest.raises(InputError, match="dimension 3"):
        gmm.extract([np.ones((2, 6))])
    with pytest.raises(InputError, match="dimensions"):
        pool([gmm, random_gmm(4, 2)])


def literal_score(ubm, enrolment, test, relevance, top_n):
    """Reynolds's MAP estimate of the means, and the log-likelihood ratio on the UBM's best Gaussians."""
    posteriors = softmax(joint(ubm, enrolment), axis=1)
    means = (posteriors.T @ enrolment + relevance * ubm.means) / (posteriors.sum(axis=0)[:, None] + relevance)
    top = np.argsort(-joint(ubm, test), axis=1)[:, :top_n]
    speaker, background = (
        logsumexp(np.take_along_axis(joint(gmm, test), top, axis=1), axis=1) for gmm in (replace(ubm, means=means), ubm)
    )
    return (speaker - background).mean()


@pytest.mark.parametrize("top_n", [1, 5, 100])
def test_scores_follow_the_equations(top_n, monkeypatch):
    monkeypatch.setattr(gmm_ubm, "MODELS_AT_A_TIME", 2)
    monkeypatch.setattr(gmm_ubm, "FRAMES_AT_A_TIME", 64)
    ubm = replace(random_gmm(21, 7), exact=True)
    speakers = [[draw(ubm, 90, seed) + seed / 5, draw(ubm, 30, seed + 9)] for seed in range(5)]
    backend, test = GmmUbm(ubm, 4.0, top_n), draw(ubm, 150, 77) + 0.4
    models = backend.enroll(speakers)
    expected = np.array([literal_score(ubm, np.vstack(speaker), test, 4.0, top_n) for speaker in speakers])
    np.testing.assert_allclose(backend.score(models, test), expected, atol=1e-5)
    np.testing.assert_allclose(backend.score(models, test, np.array([4, 0, 4])), expected[[4, 0, 4]], atol=1e-5)


def test_no_speech_on_either_side_scores_exactly_zero():
    backend = GmmUbm(random_gmm(40, 7))
    frames = draw(backend.ubm, 200)
    models = backend.enroll([[NO_SPEECH], *[[frames]] * 9, [NO_SPEECH]])
    assert not models[0].any()
    scores = backend.score(models, frames)
    assert scores[0] == scores[-1] == 0 < scores[1]
    assert not backend.score(models, NO_SPEECH).any()
    assert backend.score(models, frames, np.array([], int)).shape == (0,)


def test_a_test_far_from_the_ubm_has_a_finite_score():
    backend = GmmUbm(random_gmm(40, 7))
    frames = draw(backend.ubm, 200)
    assert np.isfinite(backend.score(backend.enroll([[frames + 20]]), 1000 * frames)).all()


def test_ties_for_the_last_place_do_not_displace_a_better_gaussian():
    means = np.array([[2.0], [2.0], [2.0], [2.0], [0.5], [0.0]])
    ubm = DiagGmm(np.full(6, 1 / 6), means, np.ones((6, 1)), exact=True)
    enrolment, test = draw(ubm, 50) - 1, np.zeros((3, 1), np.float32)
    backend = GmmUbm(ubm, 4.0, 3)
    expected = literal_score(ubm, enrolment, test, 4.0, 3)
    assert backend.score(backend.enroll([[enrolment]]), test)[0] == pytest.approx(expected, abs=1e-5)
