"""Runs of some of the systems, and runs on the smallest corpus."""

import numpy as np
import pytest
import soundfile
from recipe_runs import SYSTEMS, Experiment, read_columns
from sounds import demo_voice

from sre.system import Recogniser

RESULTS = ["*.mdl", "*.ark", "*.scores"]


def reported(exp):
    return {row[0] for row in read_columns(exp.path / "results.tsv")[1:]}


def made(names):
    return {"/".join(name.split("/")[: 2 if name.startswith(("feats", "scores")) else 1]) for name in names}


def test_systems_are_added_one_by_one_with_the_scores_of_a_whole_run(finished, tiny, tmp_path):
    exp = Experiment("nist2010", tiny, tmp_path / "exp")
    first = exp.rewritten(RESULTS, "--systems", "jfa")
    assert made(first) - {"feats/acoustics"} == {
        "feats/mfcc51",
        "ubm_mfcc51",
        "stats_mfcc51",
        "jfa_mfcc51",
        "jfa",
        "scores/jfa",
    }
    assert exp.log.count("not needed for jfa") == 3 and reported(exp) == {"jfa"}
    assert made(exp.rewritten(RESULTS, "--systems", "jsv")) == {"factors_mfcc51", "jsv", "scores/jsv"}
    assert reported(exp) == {"jfa", "jsv"}
    for system in "jfa", "jsv":
        assert exp.scores(system) == finished("nist2010").scores(system)


def test_fewer_systems_leave_an_experiment_as_it_is(finished):
    exp = finished("cslp2006")
    assert not exp.rewritten([*RESULTS, "results.tsv", "report.html"], "--systems", "lpcc_svm, Fusion")
    assert reported(exp) >= set(SYSTEMS["cslp2006"]) and (exp.path / "system/system.mdl").exists()


@pytest.mark.slow
@pytest.mark.parametrize(("recipe", "system"), [(r, s) for r in SYSTEMS for s in SYSTEMS[r]])
def test_each_system_can_be_made_alone(finished, tiny, tmp_path, recipe, system):
    exp = Experiment(recipe, tiny, tmp_path / "exp")
    exp.run("--systems", system)
    assert exp.scores(system) == finished(recipe).scores(system)
    assert (exp.path / "system").exists() == (system == "final")


@pytest.mark.slow
def test_results_on_other_data_are_kept_but_not_reported(finished, own_data, tmp_path):
    exp = finished("nist2010").copied(tmp_path / "exp")
    exp.data, trials = own_data, own_data / "eval_test/trials"
    trials.write_text("".join(trials.read_text().splitlines(True)[::-1]))
    changed = exp.rewritten(RESULTS, "--systems", "gsv")
    assert made(changed) == {"gsv", "scores/gsv"} and reported(exp) == {"gsv"}
    assert "the report leaves out" in exp.log and exp.scores("final") == finished("nist2010").scores("final")


@pytest.mark.slow
@pytest.mark.parametrize("recipe", SYSTEMS)
def test_ten_speakers_with_two_sessions_give_a_recogniser(shell, tmp_path, recipe):
    for speaker in range(10):
        (tmp_path / f"voices/{speaker}").mkdir(parents=True)
        for session, half in enumerate(np.array_split(demo_voice(speaker) / 32768, 2)):
            soundfile.write(tmp_path / f"voices/{speaker}/{session}.wav", half, 8000)
    tables = shell(f"egs/{recipe}/run.sh", "--corpus", "folder", "--corpus-dir", "voices", "--exp", "exp").stdout
    assert all(f"NOTICE: {name} has" in tables for name in ("train", "dev", "eval"))
    recogniser = Recogniser(tmp_path / "exp/system", tmp_path / "speakers")
    recogniser.enroll("ann", tmp_path / "voices/0/0.wav")
    same, other = (recogniser.verify("ann", tmp_path / f"voices/{n}/1.wav").llr for n in (0, 1))
    assert same > other
