"""Experiments that are copied, moved, changed, killed or run on Slurm, in forms short enough for every test run."""

import os
import shutil
import signal

from recipe_runs import Experiment, read_columns, snapshot, swap_audio

AWKWARD = "R&D \\1 [a]*=x, \"b\" 'c' é\u00a0$x %s#;:|"
RESULTS = ["*.mdl", "*.ark", "*.scores"]


def contents(exp, pattern):
    found = {path.relative_to(exp.path): path.read_bytes() for path in exp.path.glob(pattern)}
    assert found
    return found


def lists_naming(exp, path):
    lists = [*exp.path.rglob("*.scp"), *exp.path.rglob("*.csv")]
    return [file for file in lists if f"{path}/" in file.read_text()]


def test_a_copy_with_moved_data_redoes_only_what_swapped_audio_touches(finished, own_data, tmp_path):
    original = finished("nist2010")
    before = snapshot(original.path)
    copy = original.copied(tmp_path / AWKWARD / "exp")
    copy.data = own_data
    assert not copy.rewritten(RESULTS)
    assert copy.log.count("moved or copied") == 1 and "has changed" not in copy.log
    assert not lists_naming(copy, original.path) and not lists_naming(copy, original.data)

    key, audio = read_columns(own_data / "eval_test/wav.scp")[0]
    changed = copy.rewritten(["*.mdl", "*.ark", "dev.scores"], change=lambda: swap_audio(audio))
    assert changed and all("/eval_test." in name for name in changed)
    assert copy.log.count("has changed") == 1 and "out of date (eval_test)" in copy.log
    for system in ("jfa", "final"):
        ours, theirs = copy.scores(system), original.scores(system)
        assert {test for model, test in ours if abs(ours[model, test] - theirs[model, test]) > 1e-3} == {key}
    assert snapshot(original.path) == before


def test_killed_and_moved_runs_end_with_the_models_of_an_undisturbed_one(finished, tiny, tmp_path):
    exp = Experiment("nist2010", tiny, tmp_path / "exp")
    moments = ["feats/log/extract.1.log", "ubm_plp52/log/train.1.log", "jfa_mfcc51/log/train.log"]
    for number, log in enumerate(moments):
        process = exp.start()
        exp.shell.wait_for(f"{exp.path.name}/{log}")
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
        exp = exp.copied(tmp_path / f"{AWKWARD}{number}", ["mv"])
    assert not exp.rewritten(["feats/*/*.ark", "ubm_*/final.mdl", "stats_*/*.ark"], "--stop-stage", 4)
    assert contents(exp, "jfa_*/final.mdl") == contents(finished("nist2010"), "jfa_*/final.mdl")
    assert not exp.times("*.work", "*.partial")


def test_the_demo_takes_its_corpus_along(shell, tmp_path):
    def command(*options):
        return "egs/cslp2006/run.sh", "--corpus-options", "--size tiny", "--stop-stage", 0, *options

    shell(*command("--exp", "first"))
    copy = Experiment("cslp2006", None, tmp_path / "first").copied(tmp_path / 'R&D, "2"')
    shutil.rmtree(tmp_path / "first")
    before = copy.times("*.wav")
    assert "up to date, skipped" in shell(*command("--exp", copy.path)).stderr
    assert copy.times("*.wav") == before and not lists_naming(copy, tmp_path / "first")


def test_slurm_gives_the_local_models(finished, tmp_path, slurm):
    local = finished("nist2010")
    exp = local.copied(tmp_path / "exp", ["cp", "-a"])
    exp.run("--cmd", "slurm.pl --mem 1G", "--stage", 2, "--stop-stage", 2, env=slurm.env)
    assert (exp.path / "ubm_plp52/log/train.2.log").read_text().startswith("# Running on")
    assert contents(exp, "ubm_*/final.mdl") == contents(local, "ubm_*/final.mdl")
