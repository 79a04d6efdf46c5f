import itertools
import warnings
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.mixture import GaussianMixture

from sre.errors import InputError
from sre.models.gmm import sampling as gmm_sampling
from sre.models.gmm.sampling import draw_sample, subsample
from sre.models.gmm.training import accumulate, fit_gmm, grow, update


def clustered(count, num_clusters=6, dim=5, seed=0):
    centres = 2 * np.random.default_rng(99).normal(size=(num_clusters, dim))
    random = np.random.default_rng(seed)
    return (50 + centres[random.integers(num_clusters, size=count)] + random.normal(size=(count, dim))).astype("f")


def test_an_iteration_equals_scikit_learns():
    frames = clustered(5000)
    start = replace(fit_gmm(frames[:300], 6), exact=True)
    ours = update(start, accumulate(start, [frames[:3000]]) + accumulate(start, [frames[3000:]]))
    initial = {"weights_init": start.weights, "means_init": start.means, "precisions_init": 1 / start.variances}
    with warnings.catch_warnings(action="ignore"):
        theirs = GaussianMixture(6, covariance_type="diag", max_iter=1, reg_covar=0, **initial).fit(frames.astype("d"))
    np.testing.assert_allclose(ours.weights, theirs.weights_, rtol=1e-4)
    np.testing.assert_allclose(ours.means, theirs.means_, atol=1e-4)
    np.testing.assert_allclose(ours.variances, theirs.covariances_, rtol=1e-3)


def test_em_never_lowers_the_likelihood():
    frames = clustered(3000)
    gmm, history = fit_gmm(frames[:200], 10), []
    for _ in range(8):
        gmm = replace(gmm, exact=True)
        accumulator = accumulate(gmm, [frames])
        gmm, history = update(gmm, accumulator), [*history, accumulator.log_likelihood]
    assert (np.diff(history) > 0).all()


def test_held_out_likelihood_matches_scikit_learns():
    frames, held_out = clustered(12000, 60, 8), clustered(4000, 60, 8, seed=1)
    theirs = GaussianMixture(20, covariance_type="diag", random_state=0).fit(frames).score(held_out)
    assert replace(fit_gmm(frames, 20), exact=True).log_likelihoods(held_out).mean() > theirs - 0.1


def test_neither_threads_nor_resuming_change_the_model():
    frames = clustered(6000)
    straight = list(grow(frames, 9))
    midway = next(itertools.islice(grow(frames, 9, num_threads=3), 6, None))
    *_, resumed = grow(frames, 9, 2, 7, midway)
    np.testing.assert_array_equal(resumed.means, straight[-1].means)


@settings(max_examples=15)
@given(st.integers(1, 400), st.integers(1, 30), st.sampled_from([0.0, 0.1, -1e6]), st.sampled_from([1, 3, 400]))
def test_few_repeated_or_constant_frames_give_a_usable_model(count, num_gauss, constant, distinct):
    frames = clustered(distinct)[np.arange(count) % distinct]
    frames[:, 2] = constant
    gmm = fit_gmm(frames, num_gauss)
    assert gmm.num_gauss == min(num_gauss, max(1, count // 20))
    assert np.isfinite(gmm.extract([clustered(10)])).all()


def test_a_constant_dimension_survives_selection():
    frames = clustered(3000, 40, 4)
    frames[:, 1] = 7
    gmm = fit_gmm(frames, 140)
    assert gmm.weights @ np.abs(gmm.means[:, 1] - 7) < 1e-3
    assert gmm.extract([frames[:100]])[0, :, 0].sum() == pytest.approx(100)


def test_no_frames_is_an_error():
    with pytest.raises(InputError, match="no frames"):
        fit_gmm(np.zeros((0, 3)), 2)


def numbered(lengths):
    starts = np.cumsum([0, *lengths])
    return {f"r{i}": np.arange(starts[i], starts[i + 1], dtype="f")[:, None] for i in range(len(lengths))}


@given(st.lists(st.integers(0, 200), min_size=1, max_size=20), st.integers(1, 1000))
def test_a_sample_is_bounded_and_ignores_the_order(lengths, size):
    recordings = numbered(lengths)
    sample, total = draw_sample(recordings, size)
    assert total == sum(lengths) and len(np.unique(sample)) == len(sample) == min(size, total)
    np.testing.assert_array_equal(sample, draw_sample(dict(reversed(recordings.items())), size)[0])


def test_a_sample_is_even_and_reads_only_part_of_a_long_list(monkeypatch):
    monkeypatch.setattr(gmm_sampling, "MIN_RECORDINGS_READ", 100)
    sample, total = draw_sample(numbered([100] * 500), 2000)
    assert total == 50000 and len(np.unique(sample // 100)) == 100
    assert (sample % 100).mean() == pytest.approx(49.5, abs=3)
    assert sum(map(len, subsample(numbered([100] * 500).items(), 0.1))) == pytest.approx(5000, rel=0.05)
