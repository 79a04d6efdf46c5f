import numpy as np
import pytest

from sre.evaluation import SRE08, Detection, intervals
from sre.evaluation.figures import interval_figures
from sre.evaluation.intervals import SpeakerBootstrap
from sre.evaluation.persons import number_persons


def population(persons, seed, repeats=4):
    """Some speakers are much easier than others."""
    rng = np.random.default_rng(seed)
    models, tests = (side.ravel() for side in np.meshgrid(*[np.repeat(np.arange(persons), repeats)] * 2))
    is_target = models == tests
    ease, allure = rng.normal(2.5, 1, persons), rng.normal(0, 0.3, persons)
    scores = rng.normal(size=len(models)) + np.where(is_target, ease[models], allure[models] + allure[tests])
    return models, tests, is_target, scores


def intervals_of(models, tests, is_target, scores):
    return interval_figures(SpeakerBootstrap(models, tests, is_target), scores, Detection(scores, is_target))


def test_intervals_match_a_literal_resampling_of_speakers():
    models, tests, is_target, scores = population(20, 0)
    rng, replicates = np.random.default_rng(1), []
    for _ in range(600):
        draws = np.bincount(rng.integers(20, size=20), minlength=20)
        copies = np.where(is_target, draws[models], draws[models] * draws[tests])
        detection = Detection(np.repeat(scores, copies), np.repeat(is_target, copies))
        replicates.append((100 * detection.eer(), detection.min_dcf(SRE08)))
    literal = np.quantile(replicates, [0.025, 0.975], axis=0).T.ravel()
    assert list(intervals_of(models, tests, is_target, scores).values()) == pytest.approx(literal, rel=0.07)


@pytest.mark.parametrize("groups", [128, 16])
def test_intervals_usually_hold_the_true_eer(monkeypatch, groups):
    monkeypatch.setattr(intervals, "MAX_GROUPS", groups)
    rng = np.random.default_rng(0)
    is_target = np.arange(400_000) % 2 == 0
    truth = (
        100
        * Detection(np.where(is_target, *rng.normal([2.5, 0], [2**0.5, 1.18**0.5], (400_000, 2)).T), is_target).eer()
    )
    found = [intervals_of(*population(40, seed, repeats=3)) for seed in range(60)]
    assert np.mean([each["eer_low"] <= truth <= each["eer_high"] for each in found]) >= 0.83


def test_the_order_of_trials_does_not_matter():
    trials = population(8, 0)
    order = np.random.default_rng(0).permutation(len(trials[0]))
    assert intervals_of(*trials) == intervals_of(*(column[order] for column in trials))


def test_replicates_without_a_target_are_left_out():
    models, tests, is_target, scores = population(4, 0)
    kept = ~is_target | (models == 0)
    assert np.isfinite(list(intervals_of(models[kept], tests[kept], is_target[kept], scores[kept]).values())).all()


@pytest.mark.parametrize(
    ("person_of", "groups"),
    [
        ({}, [{"m1", "m2", "t1"}, {"m3"}, {"t2"}]),
        ({"m3": "ann", "t2": "ann"}, [{"m1", "m2", "t1"}, {"m3", "t2"}]),
        ({"m1": "bo", "m2": "bo", "t1": "bo", "m3": "bo", "t2": "ann"}, [{"m1", "m2", "m3", "t1"}, {"t2"}]),
    ],
)
def test_persons_come_from_names_and_target_trials(person_of, groups):
    models, tests = ["m1", "m2", "m3"], ["t1", "t2"]
    numbers = np.concatenate(number_persons(models, tests, np.array([0, 1]), np.array([0, 0]), person_of))
    assert sorted((set(np.array(models + tests)[numbers == each]) for each in set(numbers)), key=min) == groups
