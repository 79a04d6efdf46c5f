import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import RegularGridInterpolator

from sre.conditions import Traits
from sre.evaluation import SRE08
from sre.scoring.development import Development, Evidence
from sre.scoring.short_speech import KNEE_SECONDS, KNOTS, fit_short_speech, with_caution

ENOUGH = np.array([20.0, 8.0])


def simulate(seed, count=60000):
    """Scores that keep their spread as speech runs out, and rise when both sides are short; and the true ratios."""
    rng = np.random.default_rng(seed)
    seconds = np.exp(rng.uniform(np.log(0.1), np.log(1.5 * ENOUGH), (count, 2)))
    share = np.minimum(seconds / (seconds + 3) / (ENOUGH / (ENOUGH + 3)), 1)
    separation, is_target = 3.5 * np.sqrt(share.prod(axis=1)), rng.random(count) < 0.2
    standard = rng.normal(size=count) + separation * is_target
    scores = 3.5 * standard - 3.5**2 / 2 + 9 * (1 - share).prod(axis=1)
    unknown = Traits.named([""] * count, [""] * count)
    persons = rng.integers(24, size=(count, 2))
    cuts = Development(Evidence(scores[:, None], unknown, unknown, seconds), is_target, persons, np.ones(count))
    return cuts, separation * standard - separation**2 / 2


@pytest.fixture(scope="module")
def fitted():
    return fit_short_speech(simulate(0)[0], ENOUGH, 0.1)


def test_it_recovers_the_true_ratios(fitted):
    cuts, truth = simulate(1)
    scores, seconds = cuts.evidence.scores[:, 0], cuts.evidence.seconds
    llrs = fitted.apply(scores, seconds)
    assert np.abs(llrs - truth).mean() < 0.15
    short_impostors = (seconds < 0.5).all(axis=1) & ~cuts.is_target
    assert np.mean(scores[short_impostors] >= SRE08.threshold) > 0.3
    assert np.mean(llrs[short_impostors] >= SRE08.threshold) < 0.002


def test_caution_caps_the_impostors_at_every_length(fitted):
    cautious, cuts = with_caution(fitted, simulate(0)[0]), simulate(1, 200000)[0]
    impostors = cuts.evidence.take(~cuts.is_target)
    cells = (np.digitize(impostors.seconds, [0.5, 1.5, 4]) @ [4, 1]).astype(int)
    before, after = (
        np.bincount(cells, each.apply(impostors.scores[:, 0], impostors.seconds) >= SRE08.threshold)
        / np.bincount(cells)
        for each in (fitted, cautious)
    )
    assert before.max() > 0.012 > after.max() and after[:-1].max() < 0.008


@given(st.floats(-30, 30), st.floats(0.01, 100), st.floats(0.01, 100))
def test_it_interpolates_its_tables(fitted, llr, model, test):
    knots = [np.linspace(0, np.log1p(enough / KNEE_SECONDS), KNOTS) for enough in ENOUGH]
    place = np.log1p(np.minimum([model, test], ENOUGH) / KNEE_SECONDS)
    scale, shift = (RegularGridInterpolator(knots, table)(place)[0] for table in (fitted.scales, fitted.shifts))
    assert fitted.apply(np.array([llr]), np.array([[model, test]]))[0] == pytest.approx(scale * llr + shift, abs=1e-9)


def test_the_ratio_ends_at_0_and_is_untouched_with_enough_or_unknown_speech(fitted):
    seconds = np.array([[1e-6, 50], [50, 1e-6], [20, 8], [99, 99], [0, 0]])
    np.testing.assert_allclose(fitted.apply(np.full(5, 9.0), seconds), [0, 0, 9, 9, 9], atol=1e-3)
