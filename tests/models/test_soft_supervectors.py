import numpy as np
from scipy.linalg import eigh
from scipy.special import softmax
from scipy.stats import norm

from sre.models.gmm.soft import fit_soft_gmm
from sre.models.transforms.block_weighting import fit_block_weighting
from sre.models.transforms.chain import CompensatedSupervector

RANDOM = np.random.default_rng(0)


def clustered_frames(count):
    centres = np.array([[-30, 0, 5, 1], [30, 0, -5, 2]])
    mixing = np.array([[1, 0.5, 0, 0], [0, 1, 2, 0], [0, 0, 1, 0.1], [0, 0, 0, 0.1]])
    return (centres[RANDOM.integers(2, size=count)] + RANDOM.standard_normal((count, 4)) @ mixing).astype("f4")


def test_statistics_match_their_definition():
    model, frames = fit_soft_gmm(clustered_frames(3000), 6, np.array([0, 2]), 0.3), clustered_frames(1500)
    gmm = model.aligner.gmm
    densities = norm.logpdf(frames[:, None, [0, 2]], gmm.means, np.sqrt(gmm.variances)).sum(axis=2)
    posteriors = softmax(0.3 * (np.log(gmm.weights) + densities), axis=1)
    expected = [[g.sum(), *(g @ (frames - m) @ w)] for g, m, w in zip(posteriors.T, model.means, model.whitening)]
    found, silent = model.extract([frames, np.empty((0, 0), "f4")])
    np.testing.assert_allclose(found, expected, atol=0.05, rtol=1e-3)
    assert not silent.any()


def test_each_gaussians_frames_are_whitened_and_a_constant_column_is_ignored():
    frames = np.column_stack([clustered_frames(20000), np.full(20000, 7, "f4")])
    model = fit_soft_gmm(frames, 2, np.array([0]), 1.0)
    for mean, whitening in zip(model.means, model.whitening):
        own = frames[np.sign(frames[:, 0]) == np.sign(mean[0])]
        np.testing.assert_allclose(np.cov(((own - mean) @ whitening).T), np.diag([1, 1, 1, 1, 0]), atol=0.05)


def test_compensation_matches_a_dense_solution():
    loading, counts, firsts = RANDOM.normal(size=(5, 3, 2)), RANDOM.uniform(0, 9, 5), RANDOM.normal(size=(5, 3))
    u, n, f = loading.reshape(15, 2), np.repeat(counts, 3), firsts.ravel()
    x = np.linalg.solve(np.eye(2) + u.T @ (n[:, None] * u), u.T @ f)
    found = CompensatedSupervector(loading).apply(np.column_stack([counts, firsts])[None])
    np.testing.assert_allclose(found[0], (f - n * (u @ x)) / np.sqrt(n + 1), atol=1e-5)


def test_block_weighting_matches_its_definition():
    speakers = [(RANDOM.normal(1, 2, 12) + RANDOM.normal(size=(n, 12))).astype("f4") for n in [1, 2, 5, 3] * 8]
    mean, repeated = np.vstack(speakers).mean(axis=0), [rows for rows in speakers if len(rows) > 1]
    total = np.vstack(repeated) - mean
    within = np.vstack([rows - rows.mean(axis=0) for rows in repeated])
    t, w = (blocks.reshape(-1, 3).T @ blocks.reshape(-1, 3) for blocks in (total, within))
    ratios, basis = eigh(t / len(total), w / (len(total) - len(repeated)))
    expected = (total.reshape(-1, 3) @ basis * np.sqrt((ratios - 1) / (2 * ratios - 1))).reshape(len(total), -1)
    found = fit_block_weighting(speakers, 3).apply(np.vstack(repeated))
    np.testing.assert_allclose(found @ found.T, expected @ expected.T, atol=1e-4)
