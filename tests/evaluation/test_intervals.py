import numpy as np
import pytest
from scipy.sparse import coo_array, csgraph

from sre.evaluation import NAMED_POINTS, SRE08, Detection, intervals
from sre.evaluation.figures import detection_figures, interval_figures
from sre.evaluation.intervals import Replicates, SpeakerBootstrap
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
    bootstrap = SpeakerBootstrap(models[kept], tests[kept], is_target[kept])
    eers = Replicates(bootstrap, scores[kept], Detection(scores[kept], is_target[kept])).eer()
    assert np.isfinite(eers).all() and 0 < len(eers) < intervals.REPLICATES


def test_impostors_do_not_make_up_for_a_lack_of_target_speakers():
    models, tests, is_target, scores = population(12, 0)
    assert intervals_of(*(column[models < 3] for column in (models, tests, is_target, scores))) == {}


@pytest.mark.parametrize("seed", range(3))
def test_every_replicate_has_the_figures_of_its_own_copies_of_the_trials(monkeypatch, seed):
    monkeypatch.setattr(intervals, "REPLICATES", 40)
    monkeypatch.setattr("sre.evaluation.metrics.SCORES_PER_BLOCK", 100)
    models, tests, is_target, scores = population(12, seed, repeats=2)  # few enough for every target to be a threshold
    scores = scores.round(seed)
    bootstrap = SpeakerBootstrap(models, tests, is_target)
    decisions = [point.threshold for point in NAMED_POINTS.values()]
    found = detection_figures(Replicates(bootstrap, scores, Detection(scores, is_target), decisions))
    weights = sum(bootstrap.totals(np.eye(bootstrap.cell_count)))
    assert len(weights) == 40
    for replicate, copies in enumerate(weights[:, bootstrap.cells].astype(int)):
        literal = detection_figures(Detection(np.repeat(scores, copies), np.repeat(is_target, copies)))
        assert {name: values[replicate] for name, values in found.items()} == pytest.approx(literal, abs=1e-9)


@pytest.mark.parametrize("links", [0, 30, 150, 1000])
def test_inferred_persons_are_scipys_components(links):
    names = [f"{number:03}" for number in range(100)]
    models, tests = np.random.default_rng(links).integers(100, size=(2, links))
    found = number_persons([f"m{name}" for name in names], [f"t{name}" for name in names], models, tests, {})
    graph = coo_array((np.ones(links), (models, 100 + tests)), shape=(200, 200))
    assert np.array_equal(np.concatenate(found), csgraph.connected_components(graph, directed=False)[1])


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
