from functools import partial

import numpy as np
import pytest
import soxr
from scipy import signal
from sounds import demo_voice

from sre.corpora.channels import record
from sre.corpora.degradations import DEGRADATIONS
from sre.scoring.familiarity import fit_familiarity, temper, widened, with_limits
from sre.vad.acoustics import BACKED, DIM, SECONDS, describe, pooled
from sre.vad.gate import gate

PEOPLE = 12
EVERY_PAIR = np.divmod(np.arange(PEOPLE**2), PEOPLE)
CHANGES = {
    "muffled": lambda x: signal.sosfilt(signal.butter(6, 2000, fs=8000, output="sos"), x),
    "clipped": lambda x: x.clip(-0.6 * x.std(), 0.6 * x.std()),
    "hissing": lambda x: x + 0.4 * x.std() * np.random.default_rng(len(x)).standard_normal(len(x)),
}


def calls(seed, count, change=lambda x: x):
    rng = np.random.default_rng(seed)
    pieces = (demo_voice(n % 8)[rng.integers(40000) :][: rng.integers(20000, 60000)] for n in range(count))
    return np.array([describe(gate(change(record(piece, "landline", rng)[0]))) for piece in pieces])


@pytest.fixture(scope="module")
def familiarity():
    dev, rng = (calls(1, PEOPLE), calls(2, PEOPLE)), np.random.default_rng(0)
    degraded = [np.stack([calls(6, 6), calls(6, 6, partial(each, rng=rng))], axis=1) for each in DEGRADATIONS]
    return with_limits(fit_familiarity(calls(0, 160), 160, degraded), *dev, *EVERY_PAIR, np.equal(*EVERY_PAIR))


def matches(familiarity, change):
    return temper(np.full(PEOPLE**2, 5.0), familiarity, calls(3, PEOPLE, change), calls(4, PEOPLE, change), *EVERY_PAIR)


def test_familiar_audio_keeps_its_ratios(familiarity):
    assert np.mean(matches(familiarity, lambda x: x).llrs == 5) > 0.95
    assert np.mean(matches(familiarity, lambda x: soxr.resample(soxr.resample(x, 8, 44), 44, 8)).llrs == 5) > 0.95


def test_a_recording_matches_itself_however_odd(familiarity):
    odd, each = calls(3, PEOPLE, CHANGES["clipped"]), np.arange(PEOPLE)
    assert temper(np.full(PEOPLE, 5.0), familiarity, odd, odd, each, each).discounts.max() == 0


@pytest.mark.parametrize("name", CHANGES)
def test_a_shared_oddity_voids_a_match_until_it_is_learnt(familiarity, name):
    assert np.mean(matches(familiarity, CHANGES[name]).llrs < 1) > 0.85
    assert np.mean(matches(widened(familiarity, calls(5, 30, CHANGES[name])), CHANGES[name]).llrs == 5) > 0.9


def test_ratios_only_move_towards_zero_and_each_by_its_own_sides(familiarity):
    rng = np.random.default_rng(0)
    models, tests = calls(3, PEOPLE, CHANGES["muffled"]), calls(4, PEOPLE)
    tests[::2], models[0], models[1, BACKED], tests[1, BACKED] = calls(4, PEOPLE, CHANGES["muffled"])[::2], 0, 1, 1
    llrs = rng.normal(0, 8, PEOPLE**2)
    llrs[PEOPLE + 1] = 9
    result = temper(llrs, familiarity, models, tests, *EVERY_PAIR)
    assert np.all((result.llrs * llrs >= 0) & (np.abs(result.llrs) <= np.abs(llrs)))
    assert result.are_apart.any() and np.flatnonzero(result.are_backed).tolist() == [PEOPLE + 1]
    np.testing.assert_array_equal(result.llrs[:PEOPLE], llrs[:PEOPLE])  # Nothing is known of that model.
    for row, (model, test) in enumerate(zip(*EVERY_PAIR)):
        alone = temper(llrs[[row]], familiarity, models[[model]], tests[[test]], *np.zeros((2, 1), int))
        assert alone.llrs[0] == pytest.approx(result.llrs[row])


def test_acoustics_ignore_the_level_and_pool_by_seconds():
    speech = demo_voice(0, 6)
    np.testing.assert_allclose(describe(gate(speech / 16)), describe(gate(speech)), atol=0.02)
    assert not describe(gate(np.zeros(8000))).any()
    first, second = np.ones(DIM), np.full(DIM, 3.0)
    assert pooled([first, second, np.zeros(DIM)])[[SECONDS, -1]].tolist() == [4, 2.5]
