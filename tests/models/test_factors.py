"""Factor analysis against literal dense equations."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import block_diag, subspace_angles

from sre.errors import InputError
from sre.models.factors import stats as factor_stats
from sre.models.factors.em import DiagonalPass, EmPass
from sre.models.factors.ivector import IvectorExtractor
from sre.models.factors.jfa import Jfa
from sre.models.factors.plan import JfaOptions, Passes, TrainingList, plan_ivectors, plan_jfa
from sre.models.factors.stats import StatsBatch
from sre.models.factors.training import FactorTraining

C, F = 12, 5


def loading(rng, rank, scale=0.3):
    return (scale * rng.standard_normal((C, F, rank))).astype(np.float32)


def draw_stats(rng, offset=0.0, frames=400):
    counts = frames * rng.dirichlet(np.full(C, 2.0))[:, None]
    return np.hstack([counts, counts * offset + np.sqrt(counts) * rng.standard_normal((C, F))]).astype(np.float32)


def dense(stats):
    return np.diag(np.repeat(stats[:, 0], F)).astype(float), stats[:, 1:].ravel().astype(float)


def flat(matrix):
    return matrix.reshape(C * F, matrix.shape[2]).astype(float)


def posterior(w, n, f):
    covariance = np.linalg.inv(np.eye(w.shape[1]) + w.T @ n @ w)
    return covariance @ w.T @ f, covariance


def literal_enrolment(jfa, recordings):
    """One linear system for y and every x, then z from the residual."""
    v, u = flat(jfa.eigenvoices), flat(jfa.eigenchannels)
    w = np.hstack([np.vstack([v] * len(recordings)), block_diag(*[u] * len(recordings))])
    counts, firsts = zip(*map(dense, recordings))
    n, f = block_diag(*counts), np.concatenate(firsts)
    factors, _ = posterior(w, n, f)
    y = factors[: v.shape[1]]
    if jfa.diagonal is None:
        return y, v @ y
    d = np.diag(jfa.diagonal.ravel())
    z, _ = posterior(d, sum(counts), (f - n @ w @ factors).reshape(len(recordings), -1).sum(axis=0))
    return y, v @ y + d @ z


def literal_score(jfa, recordings, test):
    n, f = dense(test)
    u = flat(jfa.eigenchannels)
    return literal_enrolment(jfa, recordings)[1] @ (f - n @ u @ posterior(u, n, f)[0]) / test[:, 0].sum()


def planted(rng, v, u, speakers, sessions, d=0.0):
    stats, utt2spk = {}, {}
    for speaker in range(speakers):
        offset = v @ rng.standard_normal(v.shape[2]) + d * rng.standard_normal((C, F))
        for session in range(sessions):
            key = f"s{speaker}-{session}"
            stats[key], utt2spk[key] = draw_stats(rng, offset + u @ rng.standard_normal(u.shape[2])), f"s{speaker}"
    return stats, utt2spk


def train(plan, stats):
    training = FactorTraining(plan)
    while not training.is_done:
        training = training.update(training.accumulate(stats, lambda speakers: speakers))
    return training.result()


def train_jfa(stats, utt2spk, rank_u, iterations=3, **options):
    listed = TrainingList("list", utt2spk, rank_u)
    return train(plan_jfa(stats, listed, [listed], listed, JfaOptions(**options), Passes(iterations)), stats)


def largest_angle(first, second):
    return np.degrees(subspace_angles(flat(first), flat(second)).max())


@given(rank=st.integers(1, 9), seed=st.integers(0, 99))
def test_ivectors_match_the_dense_solution(rank, seed):
    rng = np.random.default_rng(seed)
    extractor = IvectorExtractor(loading(rng, rank))
    recordings = [draw_stats(rng, 0.3, frames) for frames in (3, 400, 50000)]
    expected = [posterior(flat(extractor.loading), *dense(stats))[0] for stats in recordings]
    np.testing.assert_allclose(extractor.extract(recordings), expected, atol=1e-4)


@pytest.mark.parametrize("max_batch", [2, 256])
@pytest.mark.parametrize(
    ("rank_v", "rank_u", "has_d"),
    [(4, 3, False), (1, 1, False), (5, 0, False), (4, 3, True), (0, 4, True), (3, 0, True), (0, 0, True)],
)
def test_factors_and_scores_match_the_dense_solution(rank_v, rank_u, has_d, max_batch, monkeypatch):
    monkeypatch.setattr(factor_stats, "MAX_BATCH", max_batch)
    rng = np.random.default_rng(0)
    diagonal = rng.uniform(0.1, 0.4, (C, F)).astype(np.float32) if has_d else None
    jfa = Jfa(loading(rng, rank_v), loading(rng, rank_u), diagonal)
    speakers = [[draw_stats(rng, rng.normal(0, 0.4, (C, F))) for _ in range(count)] for count in (1, 3, 2, 1, 5)]
    tests = [draw_stats(rng, rng.normal(0, 0.4, (C, F))).astype(np.float64) for _ in range(3)]
    expected = [[literal_score(jfa, recordings, test) for test in tests] for recordings in speakers]
    np.testing.assert_allclose(jfa.enroll(speakers) @ jfa.embed(tests).T, expected, atol=1e-5)
    if rank_v:
        np.testing.assert_allclose(jfa.extract(tests), [literal_enrolment(jfa, [one])[0] for one in tests], atol=1e-5)


@pytest.mark.parametrize("diagonal", [None, np.full((C, F), 0.25, np.float32)])
def test_no_speech_gives_exact_zeros_and_no_input_gives_no_rows(diagonal):
    rng = np.random.default_rng(0)
    jfa, silence = Jfa(loading(rng, 4), loading(rng, 3), diagonal), np.zeros((C, F + 1), np.float32)
    extractor = IvectorExtractor(jfa.eigenvoices)
    for rows in jfa.extract([silence]), jfa.enroll([[silence]]), jfa.embed([silence]), extractor.extract([silence]):
        assert len(rows) == 1 and not rows.any()
    for rows in jfa.extract([]), jfa.enroll([]), jfa.embed([]), extractor.extract([]):
        assert rows.ndim == 2 and not len(rows)


def test_statistics_of_another_ubm_and_a_missing_v_are_errors():
    rng = np.random.default_rng(0)
    jfa = Jfa(loading(rng, 0), loading(rng, 3), np.ones((C, F), np.float32))
    with pytest.raises(InputError, match="one UBM"):
        jfa.embed([draw_stats(rng)[1:]])
    with pytest.raises(InputError, match="one UBM"):
        jfa.enroll([[draw_stats(rng), draw_stats(rng)[1:]]])
    with pytest.raises(InputError, match="no V"):
        jfa.extract([draw_stats(rng)])


def test_supervector_root_gives_the_weighted_kernel():
    rng = np.random.default_rng(0)
    jfa, weights = Jfa(loading(rng, 4), loading(rng, 0)), rng.dirichlet(np.ones(C))
    root, v = jfa.supervector_root(weights), flat(jfa.eigenvoices)
    np.testing.assert_allclose(root.T @ root, v.T @ np.diag(np.repeat(weights, F)) @ v, atol=1e-6)


def run_pass(one, batch):
    moments = one.zeros()
    one.accumulate(moments, batch)
    return moments.objective[0], one.update(moments)


def test_an_em_pass_matches_the_equations():
    rng = np.random.default_rng(0)
    start, recordings = loading(rng, 4), [draw_stats(rng, rng.normal(0, 0.3, (C, F))) for _ in range(20)]
    objective, updated = run_pass(EmPass(start), StatsBatch.stack(recordings, 20, start.shape))
    w, counts = flat(start), np.array([stats[:, 0] for stats in recordings])
    means, covariances = map(np.array, zip(*(posterior(w, *dense(stats)) for stats in recordings)))
    firsts = np.array([dense(stats)[1] for stats in recordings])
    seconds = covariances + means[:, :, None] * means[:, None]
    blocks = (firsts.T @ means).reshape(start.shape) @ np.linalg.inv(np.einsum("nc,nij->cij", counts, seconds))
    np.testing.assert_allclose(updated, blocks @ np.linalg.cholesky(seconds.mean(axis=0)), atol=1e-5)
    assert objective == pytest.approx(((firsts @ w * means).sum() + np.linalg.slogdet(covariances)[1].sum()) / 2, 1e-5)


@given(seed=st.integers(0, 999), rank=st.integers(0, 8), count=st.integers(8, 30))
def test_em_never_lowers_its_objective(seed, rank, count):
    rng = np.random.default_rng(seed)
    stats, _ = planted(rng, loading(rng, 3), loading(rng, 0), count, 1, d=0.1)
    batch = StatsBatch.stack(stats.values(), count, (C, F))
    kind, matrix = (EmPass, loading(rng, rank)) if rank else (DiagonalPass, np.full((C, F), 0.05, np.float32))
    objectives = []
    for _ in range(6):
        objective, matrix = run_pass(kind(matrix), batch)
        objectives.append(objective)
    assert all(later >= earlier - 1e-5 * abs(earlier) for earlier, later in pairwise(objectives))
    assert objectives[-1] > objectives[0]


def test_planted_total_variability_is_recovered_with_its_scale():
    rng = np.random.default_rng(0)
    truth = loading(rng, 4)
    stats, utt2spk = planted(rng, truth, loading(rng, 0), 600, 1)
    found = train(plan_ivectors(stats, TrainingList("list", utt2spk, 4), Passes()), stats).loading
    assert largest_angle(found, truth) < 3
    np.testing.assert_allclose(np.linalg.svd(flat(found))[1], np.linalg.svd(flat(truth))[1], rtol=0.1)


def test_planted_voices_and_channels_are_recovered():
    rng = np.random.default_rng(0)
    v, u = loading(rng, 4), loading(rng, 3, 0.2)
    jfa = train_jfa(*planted(rng, v, u, 150, 8), rank_u=3, rank_v=4)
    assert largest_angle(jfa.eigenvoices, v) < 6
    assert largest_angle(jfa.eigenchannels, u) < 4


def test_planted_channels_and_diagonal_are_recovered_without_v():
    rng = np.random.default_rng(0)
    u, d = loading(rng, 2), np.tile(np.linspace(0.1, 0.5, F), (C, 1))
    stats, utt2spk = planted(rng, loading(rng, 0), u, 200, 4, d)
    jfa = train_jfa(stats, utt2spk, rank_u=2, rank_v=0, diagonal="trained", relevance=4.0)
    assert largest_angle(jfa.eigenchannels, u) < 5
    np.testing.assert_allclose(jfa.diagonal.mean(axis=0), d[0], atol=0.04)


def test_a_fixed_diagonal_alone_is_map_adaptation():
    rng = np.random.default_rng(0)
    stats, utt2spk = planted(rng, loading(rng, 2), loading(rng, 0), 2, 1)
    jfa, one = train_jfa(stats, utt2spk, rank_u=5, rank_v=0, diagonal="fixed"), stats["s0-0"]
    np.testing.assert_allclose(jfa.enroll([[one]])[0], (one[:, 1:] / (one[:, :1] + 16)).ravel(), rtol=1e-5)


@pytest.mark.parametrize("frames", [0.01, 1, 1000])
def test_degenerate_data_gives_finite_models(frames):
    """Identical recordings, a Gaussian that nothing visits and a constant dimension."""
    rng = np.random.default_rng(0)
    one = draw_stats(rng, 0.3) * frames
    one[3], one[:, 2] = 0, 0
    stats = {f"s{speaker}-{session}": one for speaker in range(5) for session in range(2)}
    jfa = train_jfa(stats, {key: key[:2] for key in stats}, rank_u=50, rank_v=50, diagonal="trained")
    assert (jfa.eigenvoices.shape[2], jfa.eigenchannels.shape[2]) == (5, 5)
    assert np.isfinite(jfa.enroll([[draw_stats(rng)]]) @ jfa.embed([draw_stats(rng)]).T).all()
