import numpy as np
import pytest
from scipy import stats

from sre.scoring.impostors import count_impostors


def impostors(seed, people, each, pair_deviation):
    """Scores of unit variance, some of which belongs to the pair of people."""
    rng = np.random.default_rng(seed)
    pairs = np.column_stack(np.triu_indices(people, 1)).repeat(each, axis=0)
    of_pairs = pair_deviation * rng.standard_normal(len(pairs) // each).repeat(each)
    return of_pairs + np.sqrt(1 - pair_deviation**2) * rng.standard_normal(len(pairs)), pairs


@pytest.mark.parametrize("rate", [0.003, 0.01, 0.2])
def test_the_threshold_keeps_to_the_rate_without_waste(rate):
    llrs, pairs = impostors(0, 40, 50, 0.5)
    assert 0.6 * rate < np.mean(llrs >= count_impostors(llrs, pairs).threshold_for(rate)) <= rate


def test_it_mostly_holds_for_other_people():
    thresholds = [count_impostors(*impostors(seed, 16, 40, 0.7)).threshold_for(0.02) for seed in range(60)]
    assert np.mean(stats.norm.sf(thresholds) <= 0.02) > 0.7


def test_too_few_trials_or_pairs_tell_nothing():
    assert count_impostors(*impostors(0, 20, 2, 0)).threshold_for(0.01) is None
    assert count_impostors(*impostors(0, 3, 10000, 0)).threshold_for(0.01) is None
    assert count_impostors(np.zeros(0), np.zeros((0, 2), int)).threshold_for(0.5) is None


def test_tied_scores_pass_together():
    llrs, pairs = impostors(1, 30, 5, 0)
    llrs = llrs.round()
    assert np.mean(llrs >= count_impostors(llrs, pairs).threshold_for(0.2)) <= 0.2
