"""Whole runs that are disturbed, changed or repeated. test_resuming_recipes.py has the short forms."""

import contextlib
import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile
from recipe_runs import SYSTEMS, Experiment, read_columns

from sre.io.datadir import read_data_dir
from sre.system import Recogniser

pytestmark = pytest.mark.slow
both = pytest.mark.parametrize("recipe", SYSTEMS)
ROUNDING = 0.01  # Of the scores' spread.


def processes_in(path):
    lines = subprocess.run(["ps", "-eo", "args"], capture_output=True, text=True).stdout.splitlines()
    return [line for line in lines if str(path) in line]


@both
def test_any_one_stage_can_be_redone(finished, recipe):
    exp = finished(recipe)
    before = exp.scores("final")
    for stage in range(len(read_columns(exp.path / "stage_times.tsv")) - 1):
        log = exp.run("--stage", stage, "--stop-stage", stage).stderr
        assert log.count("Stage ") == 1 and "up to date" not in log
    assert exp.scores("final") == before


def test_a_change_redoes_only_what_depends_on_it(own_data, tmp_path, run):
    run("new-recipe", "nist2010", tmp_path / "recipe")
    exp = Experiment("nist2010", own_data, tmp_path / "exp")
    exp.command = lambda *options: (tmp_path / "recipe/run.sh", "--data", own_data, "--exp", exp.path, *options)
    exp.run()

    def new_eval_lists():
        for path in [*own_data.glob("eval_test/trials_*"), *own_data.glob("eval_test/ident_*")]:
            path.unlink()
        trials = own_data / "eval_test/trials"
        trials.write_text("".join(f"{model} {test}\n" for model, test, _ in read_columns(trials)[::2]))

    assert not exp.rewritten(["*.mdl", "*.ark", "dev.scores"], change=new_eval_lists)
    assert len(exp.scores("final")) == len(read_columns(own_data / "eval_test/trials"))

    key, audio = read_columns(own_data / "eval_test/wav.scp")[0]
    changed = exp.rewritten(["*.mdl", "*.ark"], change=lambda: soundfile.write(audio, np.zeros(16000), 8000))
    assert changed and all("/eval_test." in name for name in changed)
    for system in SYSTEMS["nist2010"]:
        assert {score for (_, test), score in exp.scores(system).items() if test == key} == {0}

    def own_fishvoice_list():
        exp.shell("utils/subset_data_dir.sh", "--first", own_data / "train", 100, own_data / "train_fsh")

    def owners(names):
        return {name.split("/")[0] for name in names}

    assert owners(exp.rewritten(["*.mdl", "*.ark"], change=own_fishvoice_list)) == {"fsh", "fusion"}

    conf = tmp_path / "recipe/conf/mfcc24.conf"
    changed = exp.rewritten(["*.mdl", "*.ark"], change=lambda: conf.write_text(conf.read_text() + "--low-freq=200\n"))
    assert owners(changed) == {"feats", "ubm_mfcc24", "stats_mfcc24", "gsv", "fusion"}
    assert all("mfcc24" in name for name in changed if name.startswith("feats"))


@both
def test_messy_lists_awkward_paths_and_other_jobs_give_the_same_scores(finished, recipe, own_data, tmp_path):
    awkward = tmp_path / "-é 'a' \"b\" $(touch ran), c"
    awkward.mkdir()
    data = own_data.rename(awkward / "data")
    for path in data.glob("[tde]*/*"):
        lines = path.read_text().replace(str(own_data), str(data)).splitlines()
        lines = [line.replace(" ", "\t", 1).replace(" target", " Target") for line in reversed(lines)]
        path.write_bytes("\r\n\r\n".join(lines).encode("utf-8-sig"))
    exp = Experiment(recipe, data, awkward / "my exp")
    exp.run("--nj", 3)
    exp.assert_scores_equal(finished(recipe), ROUNDING)
    assert not list(tmp_path.rglob("ran")) and not list(exp.shell.checkout.glob("egs/*/ran"))


def test_twenty_kills_leave_the_scores_of_an_undisturbed_run(finished, tiny, tmp_path):
    exp, moments = Experiment("nist2010", tiny, tmp_path / "exp"), random.Random(0)
    for attempt in range(20):
        process = exp.start()
        time.sleep(0.15 * attempt + moments.uniform(0.3, 3))
        with contextlib.suppress(ProcessLookupError):
            (os.kill if attempt % 4 == 3 else os.killpg)(process.pid, signal.SIGKILL)
        assert process.wait() in (0, -signal.SIGKILL), process.stderr.read()
    exp.run()
    exp.assert_scores_equal(finished("nist2010"), 0)


def test_a_full_disk_is_named_and_the_next_run_resumes(finished, tiny, tmp_path):
    exp = Experiment("cslp2006", tiny, tmp_path / "exp")
    exp.path.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=45m", "tmpfs", exp.path], capture_output=True).returncode:
        pytest.skip("needs the right to mount a small file system")
    try:
        message = exp.fails()
        assert "disk is full" in message or "No space left" in message
        subprocess.run(["mount", "-o", "remount,size=1g", exp.path], check=True)
        exp.run()
        exp.assert_scores_equal(finished("cslp2006"), 0)
    finally:
        subprocess.run(["umount", exp.path], check=True)


@pytest.mark.parametrize(("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)])
def test_an_interruption_leaves_no_job_behind(tiny, tmp_path, send, number):
    exp = Experiment("nist2010", tiny, tmp_path / "exp")
    process = exp.start()
    exp.shell.wait_for("exp/jfa_plp52/log/train.log")
    send(process.pid, number)
    process.communicate()
    assert process.returncode == 128 + number and not processes_in(exp.path)


@both
def test_slurm_gives_the_local_scores(finished, recipe, tiny, tmp_path, slurm):
    exp = Experiment(recipe, tiny, tmp_path / "exp")
    process = exp.shell.start(*exp.command("--cmd", "slurm.pl --mem 1G"), env=slurm.env)
    _, log = process.communicate(timeout=1800)
    assert process.returncode == 0, log
    exp.assert_scores_equal(finished(recipe), ROUNDING)


def test_genders_outside_vectors_skipped_audio_and_several_enrolments(finished, own_data, tmp_path):
    outside = shutil.copytree(finished("nist2010").path / "ivector/vectors", tmp_path / "outside")
    enrolment = own_data / "eval_enroll"
    first, second = read_data_dir(enrolment)[1:3]
    for name in ("wav.scp", "utt2channel"):
        again = dict(read_columns(enrolment / name))[second.key if name == "wav.scp" else first.key]
        (enrolment / name).write_text((enrolment / name).read_text() + f"again {again}\n")
    (enrolment / "utt2spk").write_text((enrolment / "utt2spk").read_text() + f"again {first.speaker}\n")
    (enrolment / "spk2utt").unlink()
    scp = outside / "eval_enroll.scp"
    scp.write_text(scp.read_text() + f"again {dict(read_columns(scp))[second.key]}\n")
    Path(read_data_dir(own_data / "train")[0].source).write_text("not audio")

    exp = Experiment("nist2010", own_data, tmp_path / "exp")
    tables = exp.run("--per-gender", "true", "--embeddings", "outside", "--skip-bad-audio", "true").stdout
    assert "final_outside" in tables and "skipped" in tables
    assert exp.scores("outside").keys() == exp.scores("jfa").keys()
    by_gender = [row for path in exp.path.glob("*male/jfa/eval/*.scores") for row in read_columns(path)]
    assert {(model, test): float(score) for model, test, score in by_gender} == exp.scores("jfa")

    recogniser = Recogniser(exp.path / "system", tmp_path / "speakers")
    recogniser.enroll("both", first.source, second.source, channel=first.channel, gender=first.gender)
    test = next(u for u in read_data_dir(own_data / "eval_test") if (first.speaker, u.key) in exp.scores("final"))
    llr = recogniser.verify("both", test.source, channel=test.channel, gender=test.gender).llr
    assert llr == pytest.approx(exp.scores("final")[first.speaker, test.key], abs=1e-3)
