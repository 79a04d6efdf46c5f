import numpy as np
import pytest
import scipy.fft
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from sre.features.deltas import DeltaOptions, add_deltas
from sre.features.normalisation import normalise, normalise_sliding
from sre.features.tdct import TdctOptions, speech_blocks, temporal_dct
from sre.features.warping import warp


def noise(frames, dim=3):
    return np.random.default_rng(frames).normal(5, 2, (frames, dim)).astype(np.float32)


def centred_window(feats, t, size):
    start = max(0, min(t - size // 2, len(feats) - size))
    return feats[start : start + size]


def literal_slopes(feats, window):
    times = np.arange(len(feats))
    terms = [k * feats.take(times + k, axis=0, mode="clip") for k in range(-window, window + 1)]
    return sum(terms) / sum(k * k for k in range(-window, window + 1))


@given(st.integers(1, 20), st.integers(0, 3), st.integers(1, 3))
def test_deltas_follow_the_regression(frames, order, window):
    feats, margin = noise(frames), order * window
    htk, kaldi = [feats], [np.pad(feats, [(margin, margin), (0, 0)], "edge")]
    for _ in range(order):
        htk.append(literal_slopes(htk[-1], window))
        kaldi.append(literal_slopes(kaldi[-1], window))
    assert_allclose(add_deltas(feats, DeltaOptions(order, window, "htk")), np.hstack(htk), atol=1e-5)
    assert_allclose(add_deltas(feats, DeltaOptions(order, window)), np.hstack(kaldi)[margin:][:frames], atol=1e-5)


@pytest.mark.parametrize(
    ("theirs", "name", "options"),
    [
        ("add-deltas", "add-deltas", ""),
        ("add-deltas", "add-deltas", "--delta-order=3 --delta-window=3 --truncate=2"),
        ("apply-cmvn-sliding", "apply-cmvn", "--cmn-window=30 --center=true --norm-vars=true"),
        ("apply-cmvn-sliding", "apply-cmvn", "--cmn-window=30 --min-cmn-window=10"),
        ("apply-cmvn-sliding", "apply-cmvn", "--cmn-window=30 --norm-vars=true"),
    ],
)
def test_programs_match_kaldis(kaldi, ours, table, theirs, name, options):
    words = [*options.split(), table("in.ark", {f"u{frames}": noise(frames) for frames in (1, 5, 40, 200)})]
    expected, found = kaldi(theirs, *words), ours(name, *words)
    for key in expected:
        assert_allclose(found[key], expected[key], atol=1e-4)


def test_tdct_is_the_dct_of_each_windowed_block():
    feats = noise(20)
    blocks = [scipy.fft.dct(feats[t : t + 8] * np.hamming(8)[:, None], axis=0, norm="ortho")[:3] for t in range(13)]
    assert_allclose(temporal_dct(feats, TdctOptions()), np.reshape(blocks, (13, 9)), atol=1e-5)


@given(st.lists(st.booleans(), max_size=30))
def test_a_block_needs_over_forty_percent_of_speech(flags):
    kept = speech_blocks(np.array(flags, bool), TdctOptions())
    assert kept.tolist() == [sum(flags[t : t + 8]) >= 4 for t in range(len(flags) - 7)]
    assert len(kept) == len(temporal_dct(noise(len(flags)), TdctOptions()))


def test_whole_file_normalisation():
    feats = noise(100)
    assert_allclose(normalise(feats, False), feats - feats.mean(axis=0), atol=1e-5)
    assert_allclose(normalise(feats, True), scipy.stats.zscore(feats), atol=1e-5)


@given(st.integers(3, 50), st.integers(3, 20), st.booleans())
def test_sliding_normalisation(frames, size, variance):
    feats = noise(frames)
    windows = [centred_window(feats, t, size) for t in range(frames)]
    expected = [(row - near.mean(0)) / (near.std(0) if variance else 1) for row, near in zip(feats, windows)]
    assert_allclose(normalise_sliding(feats, variance, size), expected, atol=1e-3)


def literal_warp(feats, size):
    ranks = []
    for t, row in enumerate(feats):
        near = centred_window(feats, t, size)
        ranks.append((near < row).sum(axis=0) + ((near == row).sum(axis=0) + 1) / 2)
    return scipy.stats.norm.ppf((np.array(ranks) - 0.5) / min(size, len(feats)))


@given(st.integers(1, 60), st.integers(2, 25), st.booleans())
def test_warping_follows_the_ranks(frames, size, ties):
    feats = noise(frames).round() if ties else noise(frames)
    assert_allclose(warp(feats, size), literal_warp(feats, size), atol=1e-6)


def test_warping_at_the_papers_size():
    assert_allclose(warp(noise(700, 51), 301), literal_warp(noise(700, 51), 301), atol=1e-6)


@pytest.mark.parametrize("frames", [0, 1, 500])
def test_constant_columns_become_zero(frames):
    feats = np.full((frames, 2), 123.456, np.float32)
    for result in normalise(feats, True), normalise_sliding(feats, True, 300), warp(feats, 301):
        assert_allclose(result, np.zeros_like(feats), atol=1e-6)


def test_voiced_frames_are_chosen_by_key_not_by_order(ours, run, table):
    feats = table("feats.ark", {"a": noise(3), "b": noise(2), "empty": np.empty((0, 0))})
    found = ours("select-voiced-frames", feats, table("vad.ark", {"empty": [], "b": [0, 0], "a": [1, 0, 1]}))
    assert_array_equal(found["a"], noise(3)[[0, 2]])
    assert found["b"].size == found["empty"].size == 0
    for vad, cause in [({"a": [1]}, "1 decisions for 3"), ({"b": [1, 1]}, "lacks"), ({"a": [1, 2, 0]}, "0s and 1s")]:
        assert cause in run.fails("select-voiced-frames", feats, table("vad.ark", vad), "ark:/dev/null")


@pytest.mark.parametrize("words", ["add-deltas", "apply-cmvn", "apply-cmvn --cmn-window=9", "warp-feats"])
def test_transforms_pass_empty_features_and_refuse_other_tables(ours, run, table, words):
    found = ours(*words.split(), table("in.ark", {"a": noise(4), "empty": np.empty((0, 0))}))
    assert [len(feats) for feats in found.values()] == [4, 0]
    assert "vector" in run.fails(*words.split(), table("in.ark", {"a": [1, 2]}), "ark:/dev/null")
    assert "empty" in run.fails(*words.split(), table("in.ark", {}), "ark:/dev/null")
