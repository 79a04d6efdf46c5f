from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from llreval.cllr import cllr, min_cllr
from llreval.pav_rocch import PAV, ROCCH
from sklearn.isotonic import IsotonicRegression

from sre.errors import InputError
from sre.evaluation import CSLP, NAMED_POINTS, SRE08, SRE10, Detection, Identification, OperatingPoint
from sre.evaluation.metrics import hull_eer

tied_scores = st.lists(st.integers(-4, 4), min_size=1, max_size=25)


def labelled(targets, nontargets):
    return np.array([*targets, *nontargets], float), np.arange(len(targets) + len(nontargets)) < len(targets)


def assert_agrees_with_llreval(scores, is_target):
    ours, pav = Detection(scores, is_target), PAV(scores, is_target.astype(int))
    hull = ROCCH(pav)
    # The EER is the highest Bayes error rate; llreval's own search for it can stall on a flat stretch.
    rise, fall = np.diff(hull.PmissPfa) * [[1], [-1]]
    with np.errstate(divide="ignore"):
        assert ours.eer() == pytest.approx(hull.Bayes_error_rate(np.log(fall) - np.log(rise)).max(), abs=1e-9)
    assert ours.cllr() == pytest.approx(cllr(scores[is_target], scores[~is_target]))
    assert ours.min_cllr() == pytest.approx(min_cllr(pav), abs=1e-9)
    for point in NAMED_POINTS.values():
        assert ours.min_dcf(point) == pytest.approx(hull.Bayes_error_rate(-point.threshold) / point.effective_prior)
        assert ours.actual_dcf(point, ours.best_threshold(point)) == pytest.approx(ours.min_dcf(point))


@given(tied_scores, tied_scores)
def test_tied_scores_agree_with_llreval(targets, nontargets):
    assert_agrees_with_llreval(*labelled(targets, nontargets))


@pytest.mark.parametrize("decimals", [0, 1, 9])
def test_long_lists_agree_with_llreval(decimals):
    rng = np.random.default_rng(decimals)
    scores, is_target = labelled(rng.normal(3, 2, 2000).round(decimals), rng.normal(-3, 2, 70000).round(decimals))
    assert_agrees_with_llreval(scores, is_target)
    assert Detection(scores, is_target).eer() == pytest.approx(
        ROCCH(PAV(scores, is_target.astype(int))).EER(), abs=1e-6
    )


@given(tied_scores, tied_scores)
def test_eer_needs_no_hull_beforehand(targets, nontargets):
    detection = Detection(*labelled(targets, nontargets))
    p_miss, p_fa = detection.error_rates(np.arange(-5.0, 6))
    assert hull_eer(p_miss[None], p_fa[None])[0] == pytest.approx(detection.eer())


def test_worked_examples():
    interleaved = Detection(*labelled([1, 3], [0, 2]))
    assert (interleaved.eer(), interleaved.min_cllr()) == (0.25, 0.5)
    silent = Detection(*labelled([0, 0], [0, 0, 0]))
    assert (silent.eer(), silent.cllr(), silent.min_dcf(SRE08)) == (0.5, 1, 1)
    assert Detection(*labelled([-2000], [2000])).cllr() == pytest.approx(2000 / np.log(2))


def test_a_score_at_the_threshold_is_accepted():
    assert Detection(*labelled([1, 0], [1, 0, 0, 0])).actual_dcf(SRE08, 1) == pytest.approx(0.5 + 9.9 / 4)


def test_named_thresholds():
    assert [point.threshold for point in (CSLP, SRE08, SRE10)] == pytest.approx([0.6419, 2.2925, 6.9068], abs=1e-4)


@pytest.mark.parametrize("values", [(1, 1, 0), (1, 1, 1), (0, 1, 0.5), (1, np.nan, 0.5)])
def test_impossible_operating_points_are_refused(values):
    with pytest.raises(InputError):
        OperatingPoint(*values)


def literal_rank_and_prune(trials):
    """Earlier lines win ties."""
    best = {}
    for test, score, is_target in trials:
        if test not in best or score > best[test][0]:
            best[test] = (score, is_target)
    known = {test for test, _, is_target in trials if is_target}
    rates = []
    for order in permutations(best):
        ranked, half = sorted(order, key=lambda test: -best[test][0]), len(best) // 2
        rates.append(sum(best[test][1] for test in ranked[:half]) + sum(test not in known for test in ranked[half:]))
    return np.mean(rates) / len(best)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2), st.booleans()), min_size=1, max_size=5))
def test_identification_is_the_mean_over_all_ways_to_break_ties(trials):
    tests, scores, is_target = map(np.array, zip(*trials))
    ours = Identification(scores.astype(float), is_target, tests)
    assert ours.rank_and_prune() == pytest.approx(np.mean([literal_rank_and_prune(t) for t in permutations(trials)]))
    assert ours.at_threshold(ours.best_threshold()) == pytest.approx(max(map(ours.at_threshold, range(4))))


def test_identification_at_a_threshold():
    # Test 0 is named rightly, test 1 wrongly, and test 2 is a stranger.
    scores, is_target = np.array([5.0, 1, 2, 3, 4, 0]), np.array([1, 0, 1, 0, 0, 0], bool)
    ours = Identification(scores, is_target, np.repeat([0, 1, 2], 2))
    assert [3 * ours.at_threshold(threshold) for threshold in (0, 4, 5, 6)] == [1, 1, 2, 1]


@pytest.mark.parametrize("seed", range(20))
def test_no_threshold_balances_the_errors_better_than_the_eers(seed):
    rng = np.random.default_rng(seed)
    is_target = np.arange(40) < rng.integers(1, 40)
    scores = rng.normal(seed % 4 * is_target).round(seed % 3)

    def greater_rate(threshold):
        return max(np.mean(scores[is_target] < threshold), np.mean(scores[~is_target] >= threshold))

    threshold = Detection(scores, is_target).eer_threshold()
    assert threshold not in scores and greater_rate(threshold) == min(map(greater_rate, scores))


def test_observed_ratios_are_those_of_isotonic_regression():
    is_target = np.arange(600) < 200
    scores = np.random.default_rng(0).normal(2 * is_target)
    posteriors = IsotonicRegression().fit_transform(scores, is_target)
    mixed = (posteriors > 0) & (posteriors < 1)
    edges, ratios = Detection(scores, is_target).observed_llrs()
    expected = np.log(posteriors[mixed] / (1 - posteriors[mixed]) * 400 / 200)
    assert ratios[np.searchsorted(edges, scores[mixed], "right") - 1] == pytest.approx(expected)
