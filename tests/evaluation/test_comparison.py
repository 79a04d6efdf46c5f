import json
import random

import numpy as np
import pytest

from sre.evaluation import Detection
from sre.evaluation.comparison import Comparison, Difference, compare
from sre.evaluation.intervals import SpeakerBootstrap


def two_systems(speakers, seed, gain=0.0, tests_each=6):
    """Some speakers are hard for both systems, and some for one. Without a `gain` for b, they are equally good."""
    rng = np.random.default_rng(seed)
    grid = np.meshgrid(np.repeat(np.arange(speakers), 2), np.repeat(np.arange(speakers), tests_each))
    models, tests = (side.ravel() for side in grid)
    is_target = models == tests

    def speaker_effects():
        ease, allure = rng.normal(0, 0.7, speakers), rng.normal(0, 0.25, speakers)
        return np.where(is_target, ease[models], allure[models] + allure[tests])

    shared = speaker_effects() + rng.normal(0, 0.8, len(models))
    a, b = (
        2 * (shared + 0.7 * speaker_effects() + rng.normal(0, 0.5, len(models)) + separation * (is_target - 0.5))
        for separation in (3, 3 + gain)
    )
    return (models, tests, is_target), a, b


def compared(trials, a, b):
    return compare(SpeakerBootstrap(*trials), a, b)


def test_equally_good_systems_differ_about_once_in_twenty():
    found = [compared(*two_systems(16, seed, tests_each=[1, 4, 9, 4] * 4)) for seed in range(250)]
    rates = {name: np.mean([each.differences[name].p_value < 0.05 for each in found]) for name in found[0].differences}
    assert max(rates.values()) <= 0.08 and min(rates["eer"], rates["min_cllr"], rates["cllr"]) >= 0.02, rates
    assert np.mean([each.verdict != "no_difference" for each in found]) <= 0.05


def test_those_systems_would_fool_a_test_that_ignored_speakers():
    alarms = []
    for seed in range(50):
        (_, _, is_target), a, b = two_systems(16, seed, tests_each=24)
        strangers = np.random.default_rng(seed).integers(40, size=len(a))
        alarms.append(compared((strangers, strangers, is_target), a, b).differences["min_cllr"].is_significant())
    assert np.mean(alarms) > 0.2


def test_a_real_difference_is_found_and_lies_in_its_interval():
    is_target = np.arange(400_000) % 2 == 0
    spread = np.sqrt(0.8**2 + 0.5**2 + (1 + 0.7**2) * np.where(is_target, 0.7**2, 2 * 0.25**2))
    noise = np.random.default_rng(0).normal(0, spread)
    a, b = (100 * Detection(noise + separation * is_target, is_target).eer() for separation in (3, 3.8))
    found = [compared(*two_systems(36, seed, gain=0.8)) for seed in range(30)]
    assert np.mean([each.verdict == "b_better" for each in found]) >= 0.8
    assert np.mean([(eer := each.differences["eer"]).low < b - a < eer.high for each in found]) >= 0.85


def test_pairing_finds_a_gain_far_smaller_than_either_interval():
    trials, a, _ = two_systems(20, 0)
    assert compared(trials, a, a + 0.2 * trials[2]).verdict == "b_better"


def test_swapping_the_systems_mirrors_the_result():
    trials, a, b = two_systems(20, 0, gain=1.5)
    forth, back = compared(trials, a, b), compared(trials, b, a)
    assert (forth.verdict, back.verdict, forth.p_value) == ("b_better", "a_better", back.p_value)
    assert forth.differences["eer"].low == -back.differences["eer"].high


def test_the_verdict_allows_for_three_figures():
    def verdict(*found):
        names = "eer", "min_dcf", "min_cllr", "cllr"
        return Comparison({name: Difference(0, b, b, p_value=p) for name, (b, p) in zip(names, found)}).verdict

    assert verdict((1, 0.03), (1, 0.5), (1, 0.5), (1, 0.001)) == "no_difference"
    assert verdict((1, 0.01), (-1, 0.5), (1, 0.5), (-1, 0.001)) == "a_better"
    assert verdict((1, 0.01), (-1, 0.01), (1, 0.5), (1, 0.5)) == "mixed"


def write_lists(directory, trials, *systems):
    """Each of a speaker's models and tests has an id of its own."""
    models, _, is_target = trials
    columns = 2 * (models.max() + 1)
    pairs = [f"m{row % columns} t{row // columns}" for row in range(len(models))]
    lists = {"trials": np.where(is_target, "target", "nontarget"), **dict(zip("ab", systems))}
    for name, values in lists.items():
        (directory / name).write_text("".join(f"{pair} {value}\n" for pair, value in zip(pairs, values)))
    return [directory / name for name in lists]


def test_the_program_gives_one_result_for_any_order_of_lines(run, tmp_path):
    files = write_lists(tmp_path, *two_systems(12, 0, gain=2))
    text, result = run("compare-scores", *files).out, json.loads(run("compare-scores", "--json", *files).out)
    assert (result["verdict"], result["speakers"]) == ("b_better", 12) and "B is better than A" in text
    for side, scores in zip("ab", files[1:]):
        alone = json.loads(run("evaluate", "--json", files[0], scores).out)
        assert all(result[name][side] == alone[name] for name in ("eer", "min_dcf", "min_cllr", "cllr"))
    for seed, path in enumerate(files):
        lines = path.read_text().splitlines(keepends=True)
        path.write_text("".join(random.Random(seed).sample(lines, len(lines))))
    assert run("compare-scores", *files).out == text


@pytest.mark.parametrize("change", [np.copy, np.float32], ids=["identical", "rounded"])
def test_the_same_scores_do_not_differ(run, tmp_path, change):
    trials, a, _ = two_systems(10, 0)
    result = json.loads(run("compare-scores", "--json", *write_lists(tmp_path, trials, a, change(a))).out)
    assert (result["verdict"], result["p_value"]) == ("no_difference", 1)
    assert [result["eer"][name] for name in ("difference", "low", "high")] == [0, 0, 0]
    assert result["cllr"]["p_value"] > 0.99


def test_calibration_alone_changes_only_cllr(run, tmp_path):
    trials, a, _ = two_systems(10, 0)
    text = run("compare-scores", *write_lists(tmp_path, trials, a, a + 9)).out
    assert "No significant difference in EER, minDCF or minCllr (p = 1.0" in text and "A has the better Cllr" in text


def test_too_few_speakers_cannot_tell(run, tmp_path):
    files = write_lists(tmp_path, *two_systems(14, 0, gain=5))
    assert "B is better" in run("compare-scores", *files).out
    persons = [f"m{n} p{n // 4}\n" for n in range(28)] + [f"t{n} p{n // 12}\n" for n in range(84)]
    (tmp_path / "id2person").write_text("".join(persons))
    assert "Cannot tell: only 7 speaker(s)" in run("compare-scores", *files).out
    result = json.loads(run("compare-scores", "--json", *files).out)
    assert (result["verdict"], result["p_value"], result["eer"]["low"]) == ("cannot_tell", None, None)
    assert result["eer"]["difference"] < 0


def test_one_dominant_speaker_cannot_tell(run, tmp_path):
    files = write_lists(tmp_path, *two_systems(10, 0, gain=5, tests_each=[40] + [1] * 9))
    assert "a few of the 10 speakers hold most" in run("compare-scores", *files).out


def test_a_missing_trial_is_an_error(run, tmp_path):
    trials, a, b = two_systems(8, 0)
    files = write_lists(tmp_path, trials, a, b[:-1])
    assert f"{files[2]}: no score for 1 of 768 trials (m15 t47)" in run.fails("compare-scores", *files)
