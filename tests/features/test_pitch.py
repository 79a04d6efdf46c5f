import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from sre.features import pitch
from sre.features.framing import FrameOptions


def telephone_voice(hertz, rate):
    """Harmonics from the third upward, in noise."""
    phase = 2 * np.pi * np.cumsum(hertz) / rate
    voice = sum(np.cos(k * phase) / k for k in range(3, 10))
    return 3000 * voice + np.random.default_rng(0).normal(0, 100, len(hertz))


@pytest.mark.parametrize(
    "framing", [FrameOptions(8000, 25, 20), FrameOptions(8000, 70, 10), FrameOptions(16000, snip_edges=False)]
)
@pytest.mark.parametrize("centre", [90, 240])
def test_a_missing_fundamental_is_followed(framing, centre):
    rate = framing.sample_frequency
    log_pitch = np.log(centre) + 0.15 * np.sin(2 * np.pi * 1.5 * np.arange(2 * rate) / rate)
    found = pitch.pitch_features(telephone_voice(np.exp(log_pitch), rate), framing)
    centres, span = framing.centres(len(found))[5:-5], rate // 50
    assert_allclose(found[5:-5, 0], log_pitch[centres], atol=0.025)
    assert_allclose(found[5:-5, 2], log_pitch[centres + span] - log_pitch[centres - span], atol=0.04)
    hiss = pitch.pitch_features(np.random.default_rng(0).normal(0, 100, rate), framing)
    assert found[:, 1].mean() > 3 * hiss[:, 1].mean()


@given(st.integers(1, 40))
def test_the_path_is_the_best_one(frames):
    scores = np.random.default_rng(frames).normal(0, 0.05, (frames, 32)).astype(np.float32)
    moves = np.abs(np.subtract.outer(np.arange(32), np.arange(32)))
    costs = 0.012 * np.where(moves <= 6, moves, 12)
    totals = scores[0]
    for row in scores[1:]:
        totals = row + (totals - costs).max(axis=1)
    path, voicing = np.empty(frames, np.int64), np.empty(frames, np.float32)
    pitch._best_path(scores.copy(), np.float32(0.012), np.empty(44, np.float32), path, voicing)
    assert_allclose(voicing, scores[np.arange(frames), path], atol=1e-6)
    assert voicing.sum() - costs[path[1:], path[:-1]].sum() == pytest.approx(totals.max(), abs=1e-5)


@pytest.mark.parametrize("size", [0, 100, 250, 500, 4000])
def test_silence_and_scraps_give_finite_columns(size):
    found = pitch.pitch_features(np.zeros(size), FrameOptions(8000))
    assert found.shape == (FrameOptions(8000).count(size), 3)
    assert np.isfinite(found).all()


def test_pitch_follows_the_other_columns_and_is_not_normalised(ours, conf, recordings, speech):
    words = ["compute-mfcc", f"--config={conf('mfcc24')}", f"scp:{recordings({'a': speech()})}/wav.scp"]
    plain, extended = ours(*words)["a"], ours(*words, "--add-pitch")["a"]
    assert_array_equal(extended[:, :-3], plain)
    assert extended[:, -3].min() > 4
