import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import subspace_angles
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from sre.models.backends.cosine import Cosine
from sre.models.backends.plda import estimate_covariances, fit_plda
from sre.models.transforms.chain import MapSupervector, Transform
from sre.models.transforms.fishvoice import FishvoiceOptions, boundary_scatter, fit_fishvoice
from sre.models.transforms.nap import fit_nap
from sre.models.transforms.scatter import Scatter, fit_lda, fit_wccn


def population(seed, counts, dim):
    """Each speaker's vectors, and the true within- and between-speaker covariances."""
    random = np.random.default_rng(seed)
    within, between = random.standard_normal((2, dim, dim))
    voices = random.standard_normal((len(counts), dim)) @ between + 2
    speakers = [voice + random.standard_normal((count, dim)) @ within for voice, count in zip(voices, counts)]
    return speakers, within.T @ within, between.T @ between


def test_lda_matches_scikit_learn():
    speakers, *_ = population(0, [3, 9, 5, 7] * 5, 8)
    labels = np.repeat(range(20), [len(rows) for rows in speakers])
    oracle = LinearDiscriminantAnalysis(solver="eigen").fit(np.vstack(speakers), labels)
    assert subspace_angles(fit_lda(Scatter.of(speakers), 3, 0).matrix, oracle.scalings_[:, :3]).max() < 1e-6


def test_wccn_whitens_within_speaker_variation():
    speakers, *_ = population(1, [4] * 30, 6)
    wccn = fit_wccn(Scatter.of(speakers), 0)
    np.testing.assert_allclose(Scatter.of(map(wccn.apply, speakers)).within, np.eye(6), atol=1e-4)


def test_plda_recovers_planted_covariances():
    speakers, within, between = population(2, [2, 3] * 2000, 3)
    found = estimate_covariances(Scatter.of(speakers), 30)
    np.testing.assert_allclose(found, [within, between], atol=0.06 * max(within.max(), between.max()))


@pytest.mark.parametrize("enrolments", [1, 3])
def test_plda_scores_are_the_gaussian_likelihood_ratio(enrolments):
    speakers, *_ = population(3, [5] * 40, 4)
    scatter = Scatter.of(speakers)
    within, between = estimate_covariances(scatter, 5)
    plda = fit_plda(Transform((4,)), scatter, 5, 0, 0)

    def together(rows):
        covariance = np.kron(np.ones((len(rows),) * 2), between) + np.kron(np.eye(len(rows)), within)
        return multivariate_normal.logpdf((rows - scatter.mean).ravel(), cov=covariance)

    own, tests = speakers[0][:enrolments], np.array([speakers[0][4], speakers[1][0]])
    expected = [together(np.vstack([own, test])) - together(own) - together(test[None]) for test in tests]
    np.testing.assert_allclose(plda.embed(tests) @ plda.enroll([own])[0], expected, rtol=1e-4, atol=1e-3)


@given(st.integers(0, 999), st.lists(st.integers(1, 4), min_size=1, max_size=4), st.integers(2, 50))
def test_few_speakers_and_a_constant_dimension_stay_finite(seed, counts, dim):
    speakers, *_ = population(seed, [2, *counts], dim)
    for rows in speakers:
        rows[:, 0] = 7
    scatter, plain = Scatter.of(speakers), Transform((dim,))
    stages = [fit_lda(scatter, 50, 0.05), fit_wccn(scatter, 0.05), fit_fishvoice(speakers, FishvoiceOptions())]
    for backend in [fit_plda(plain, scatter, 10, 0.05, 0.3), *(Cosine(plain.then(stage)) for stage in stages)]:
        assert np.isfinite(backend.enroll(speakers) @ backend.embed(speakers[0]).T).all()


@pytest.mark.parametrize("rows_at_a_time", [1, 7, 100])
def test_the_boundary_scatter_matches_its_literal_sum(monkeypatch, rows_at_a_time):
    monkeypatch.setattr("sre.models.transforms.fishvoice._ROWS_AT_A_TIME", rows_at_a_time)
    speakers, *_ = population(4, [1, 2, 6, 7, 3], 4)
    speakers[3][1] = speakers[3][0]  # A recording listed twice ties with itself.
    expected = np.zeros((4, 4))
    for i, rows in enumerate(speakers):
        for n, x in enumerate(rows if len(rows) > 1 else []):
            own = np.sort(np.linalg.norm(np.delete(rows, n, axis=0) - x, axis=1))[:4][-1]
            for others in speakers[:i] + speakers[i + 1 :]:
                nearest = others[np.argsort(np.linalg.norm(others - x, axis=1))[:4]]
                other, gap = np.linalg.norm(nearest[-1] - x), x - nearest.mean(axis=0)
                expected += min(own, other) ** 2 / (own**2 + other**2) * np.outer(gap, gap)
    np.testing.assert_allclose(boundary_scatter(speakers, FishvoiceOptions()), expected, atol=1e-8)


def test_untruncated_fishvoice_is_wccn():
    speakers, *_ = population(5, [5] * 12, 6)
    stages = fit_fishvoice(speakers, FishvoiceOptions(dim=6)), fit_wccn(Scatter.of(speakers), 0)
    fishvoice, wccn = (Cosine(Transform((6,), (stage,))).embed(np.vstack(speakers)) for stage in stages)
    np.testing.assert_allclose(fishvoice @ fishvoice.T, wccn @ wccn.T, atol=1e-5)


def test_nap_removes_the_leading_singular_vectors():
    random = np.random.default_rng(6)
    nuisance = 2 * random.standard_normal((5, 200))
    speakers = [
        (random.standard_normal((4, 5)) @ nuisance + random.normal(size=(4, 200))).astype("f4") for _ in range(30)
    ]
    leading = np.linalg.svd(np.vstack([rows - rows.mean(axis=0) for rows in speakers]))[2][:5]
    nap = fit_nap(lambda: [speakers[:7], speakers[7:]], 5, 5)
    centred = speakers[0] - np.vstack(speakers).mean(axis=0)
    np.testing.assert_allclose(nap.apply(speakers[0]), centred - centred @ leading.T @ leading, atol=1e-3)
    assert len(fit_nap(lambda: [speakers[:2]], 50, 5).directions) == 6


def test_a_supervector_is_the_scaled_map_offset():
    stats = np.array([[[4, 10, -20], [0, 0, 0]]], "f4")
    np.testing.assert_allclose(MapSupervector(np.array([0.25, 0.75]), 16).apply(stats), [[0.25, -0.5, 0, 0]])
