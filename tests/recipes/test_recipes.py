import csv
import fcntl
import os
import shutil
import socket

import numpy as np
import pytest
from llreval.pav_rocch import PAV, ROCCH
from recipe_runs import SYSTEMS, Experiment, read_columns

both = pytest.mark.parametrize("recipe", SYSTEMS)


@both
def test_every_system_scores_every_trial_and_the_results_agree_with_llreval(finished, recipe):
    exp = finished(recipe)
    with open(exp.path / "results.tsv") as table:
        rows = {(r["system"], r["set"], r["condition"]): r for r in csv.DictReader(table, delimiter="\t")}
    for system in SYSTEMS[recipe]:
        for part in ("dev", "eval"):
            trials, scores = read_columns(exp.data / f"{part}_test/trials"), exp.scores(system, part)
            assert list(scores) == [(model, test) for model, test, _ in trials]
            labels = np.array([label == "target" for *_, label in trials], int)
            eer = 100 * ROCCH(PAV(np.array(list(scores.values())), labels)).EER()
            assert float(rows[system, part, "all"]["eer"]) == pytest.approx(eer, abs=1e-3)
    assert "synthetic" in exp.first_run.stdout and "data:image" in (exp.path / "report.html").read_text()
    assert not exp.times("*.work", "*.partial")


@both
def test_a_second_run_skips_everything_and_prints_the_same(finished, recipe):
    exp = finished(recipe)
    before = exp.times("*.mdl", "*.ark", "*.scores", "*.html")
    second = exp.run()
    assert second.stderr.count("up to date") == second.stderr.count("Stage ") > 8
    assert second.stdout == exp.first_run.stdout
    assert exp.times("*.mdl", "*.ark", "*.scores", "*.html") == before


@both
def test_help_lists_the_stages(shell, recipe):
    text = shell(f"egs/{recipe}/run.sh", "--help").stdout
    assert "--stop-stage" in text and "0\tPrepare the data" in text and "Report" in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--stage", "3"], "stage 0 (Prepare the data) is missing or out of date"),
        (["--stage", "99"], "there is no stage 99"),
        (["--stop-stage", "x"], "'x' is not a stage"),
        (["--sizes", "big"], "auto or paper"),
        (["--systems", "jfa,gvs"], "unknown system 'gvs' in --systems; choose from: jfa jsv jsf gsv fsh fusion"),
        (["--systems", ","], "--systems is empty"),
        (["--systems", "outside"], "needs --embeddings"),
        (["--nj", "0"], "above 0"),
        (["--corpus", "timit"], "unknown corpus"),
        (["--data", "absent"], "no such directory"),
        (["--data", "."], "would write into"),
    ],
)
def test_bad_options(shell, options, message):
    assert message in shell.fails("egs/nist2010/run.sh", "--exp", "exp", *options)


def test_a_missing_earlier_stage_is_named(tiny, tmp_path):
    assert "stage 1 (Detect speech" in Experiment("nist2010", tiny, tmp_path / "exp").fails("--stage", 3)


def test_a_second_run_in_the_same_directory_is_refused(tiny, tmp_path):
    exp = Experiment("cslp2006", tiny, tmp_path / "exp")
    exp.path.mkdir()
    with open(exp.path / ".lock", "w") as lock:
        print(f"{socket.gethostname()}:{os.getpid()}", file=lock, flush=True)
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "another run is using" in exp.fails()


def test_all_bad_audio_is_listed_before_any_training(own_data, tmp_path):
    first, second = (own_data / name for name in ("train/wav.scp", "eval_test/wav.scp"))
    cut, garbage = (read_columns(scp)[3][1] for scp in (first, second))
    os.truncate(cut, 3000)
    with open(garbage, "w") as file:
        file.write("not audio")
    exp = Experiment("cslp2006", own_data, tmp_path / "exp")
    message = exp.fails()
    assert cut in message and garbage in message and not exp.times("*.mdl")


def test_links_that_became_text_give_one_error(shell, tmp_path):
    shutil.copy(shell.checkout / "egs/nist2010/run.sh", tmp_path)
    (tmp_path / "steps").write_text("../../steps")
    assert "core.symlinks" in shell.fails(tmp_path / "run.sh")
