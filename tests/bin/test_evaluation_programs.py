import json
import os
import random
import subprocess
import sys

import numpy as np
import pytest

from sre.evaluation import NAMED_POINTS
from sre.io.datadir import Utterance, write_data_dir


def write_lines(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


@pytest.fixture
def lists(tmp_path):
    rng = np.random.default_rng(0)
    pairs = [(model, test) for model in range(6) for test in range(12)]
    key = [f"m{model} t{test} {'target' if model == test else 'nontarget'}" for model, test in pairs]
    scores = [f"m{model} t{test} {round(rng.normal(2 * (model == test)))}" for model, test in pairs]
    return write_lines(tmp_path / "trials", key), write_lines(tmp_path / "scores", scores)


@pytest.fixture
def worked(tmp_path):
    key = write_lines(tmp_path / "trials", ["a w target", "a x target", "a y nontarget", "a z nontarget"])
    return key, write_lines(tmp_path / "scores", ["a w 1", "a x 3", "a y 0", "a z 2"])


def test_the_figures_of_a_worked_example(run, worked):
    figures = json.loads(run("evaluate", "--json", *worked).out)
    assert [figures[name] for name in ("eer", "min_dcf", "min_cllr", "min_dcf_threshold")] == [25, 0.5, 0.5, 2.5]
    assert "EER 25.000%" in run("evaluate", *worked).out


def test_every_figure_has_an_interval_over_speakers(run, lists):
    figures = json.loads(run("evaluate", "--json", "--p-target=0.3", "--threshold=0.5", *lists).out)
    names = [name.removesuffix("_low") for name in figures if name.endswith("_low")]
    assert len(names) == 11 and figures["speakers"] == 6
    assert all(figures[f"{name}_low"] <= figures[name] <= figures[f"{name}_high"] for name in names)
    assert f"EER {figures['eer_low']:.3f}% to {figures['eer_high']:.3f}%" in run("evaluate", *lists).out
    plain = json.loads(run("evaluate", "--json", "--p-target=0.3", "--threshold=0.5", "--intervals=false", *lists).out)
    assert plain.items() < figures.items() and "eer_low" not in plain


def test_one_speaker_gets_no_interval(run, worked):
    assert "eer_low" not in json.loads(run("evaluate", "--json", *worked).out)
    assert "No intervals: too few speakers" in run("evaluate", *worked).out


def test_points_that_the_list_cannot_measure_are_named(run, lists):
    assert "Too few nontarget trials for sre08, sre10:" in run("evaluate", *lists).out


def test_speakers_come_from_id2person(run, lists, tmp_path):
    lines = [f"{side}{number} person{number // 2}" for side in "mt" for number in range(12)]
    beside = write_lines(tmp_path / "id2person", lines)
    assert f"3 speaker(s), from {beside}" in run("evaluate", *lists).out
    assert "6 speaker(s), inferred" in run("evaluate", f"cat '{lists[0]}' |", lists[1]).out
    partial = write_lines(tmp_path / "partial", lines[:2])
    assert (
        f"5 speaker(s), inferred from the target trials, as {partial} lacks 16 of 18"
        in run("evaluate", f"--id2person={partial}", *lists).out
    )
    write_lines(beside, ["m0"])
    assert "id2person, line 1" in run.fails("evaluate", *lists)


@pytest.mark.parametrize("scale", [1, 1e-7])
def test_each_printed_threshold_gives_its_minimum_cost(run, lists, scale):
    rng = np.random.default_rng(1)
    key = [line.split() for line in lists[0].read_text().splitlines()]
    write_lines(lists[1], [f"{m} {t} {0.5 + scale * rng.normal(2.5 * (label == 'target'))}" for m, t, label in key])
    figures = json.loads(run("evaluate", "--json", *lists).out)
    rows = {row[0]: row for row in map(str.split, run("evaluate", "--intervals=false", *lists).out.splitlines()) if row}
    for name, suffix in ("cslp", "_cslp"), ("sre08", "08"), ("sre10", "10"):
        assert figures[f"threshold{suffix}"] == NAMED_POINTS[name].threshold
        for threshold in rows[name][5], figures[f"min_dcf{suffix}_threshold"]:
            again = json.loads(run("evaluate", "--json", f"--point={name}", f"--threshold={threshold}", *lists).out)
            assert again["act_dcf"] == pytest.approx(figures[f"min_dcf{suffix}"])


def test_any_operating_point(run, worked):
    figures = json.loads(run("evaluate", "--json", "--p-target=0.5", "--c-fa=3", "--threshold=1", *worked).out)
    assert (figures["c_miss"], figures["act_dcf"]) == (1, 1.5)
    assert json.loads(run("evaluate", "--json", "--point=cslp", *worked).out)["p_target"] == 0.05
    assert "--p-target=5.0: the prior must lie strictly between 0 and 1" in run.fails(
        "evaluate", "--p-target=5", *worked
    )


@pytest.mark.parametrize("program", ["evaluate", "evaluate-identification"])
def test_shuffled_lines_with_ties_give_the_same_figures(run, lists, program):
    expected = json.loads(run(program, "--json", *lists).out)
    for seed, path in enumerate(lists * 2):
        lines = path.read_text().splitlines()
        write_lines(path, random.Random(seed).sample(lines, len(lines)))
        assert json.loads(run(program, "--json", *lists).out) == pytest.approx(expected, rel=1e-12)


def test_untidy_lists_give_the_same_figures(run, lists):
    expected = run("evaluate", *lists).out
    for path in lists:
        text = path.read_text().replace(" target", " Target").replace(" ", "\t").replace("\n", "\r\n\r\n")
        path.write_text(text.rstrip(), encoding="utf-8-sig")
    assert run("evaluate", *lists).out == expected


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["a w target", "a y impostor"], "trials, line 2: unknown label 'impostor'"),
        (["a w", "a y"], "trials: no labelled trials"),
        (["a w target"], "trials: error rates need both kinds"),
        (["a w target", "b w nontarget"], "scores: no score for 1 of 2 trials (b w)"),
    ],
)
def test_bad_keys(run, worked, lines, message):
    assert message in run.fails("evaluate", write_lines(worked[0], lines), worked[1])


def test_identification_with_a_threshold(run, lists):
    figures = json.loads(run("evaluate-identification", "--json", "--threshold=99", *lists).out)
    assert (figures["tests"], figures["unknown_tests"], figures["at_threshold"]) == (12, 6, 50)


def test_evaluation_imports_nothing_heavy(lists):
    command = [sys.executable, "-X", "importtime", "-m", "sre.bin.evaluate", *lists]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not any(name in imported for name in ("numba", "matplotlib", "scipy.sparse"))


def test_labels_stay_text_in_a_det_plot(run, lists, tmp_path):
    labels = ["--label=$x$", "--label=<script>", r"--title=$\oops$"]
    run("plot-det", *labels, "--calibrated", *lists, lists[1], tmp_path / "det.svg")
    svg = (tmp_path / "det.svg").read_text()
    assert ">$x$<" in svg and "&lt;script&gt;" in svg and "<script>" not in svg
    run("plot-det", *lists, tmp_path / "det.png")
    assert (tmp_path / "det.png").read_bytes().startswith(b"\x89PNG")


def test_a_forgotten_image_name_never_overwrites_scores(run, lists):
    assert ".png" in run.fails("plot-det", *lists)
    assert "<image-out> would replace the input" in run.fails("plot-det", *lists, lists[1])


def test_submission_records(run, tmp_path):
    write_data_dir(tmp_path / "enroll", [Utterance("e", "12345", "e", "e.sph", gender="m")])
    write_data_dir(tmp_path / "test", [Utterance(key, key, key, "abcde.sph") for key in ("left", "right")])
    write_lines(tmp_path / "test" / "reco2file_and_channel", ["left abcde A", "right abcde B"])
    trials = write_lines(tmp_path / "trials", ["12345 left", "12345 right"])
    scores = write_lines(tmp_path / "scores", ["12345 right 5", "12345 left 7.31"])
    arguments = [tmp_path / "enroll", tmp_path / "test", trials, scores, "-"]
    assert (
        run("write-submission", *arguments).out == "core core m 12345 abcde a t 7.31\ncore core m 12345 abcde b f 5\n"
    )
    assert run("write-submission", "--test-type=10sec", *arguments).out.endswith("core 10sec m 12345 abcde b t 5\n")
    (tmp_path / "enroll" / "spk2gender").unlink()
    assert "spk2gender: no entry for 1 ids of the trials (12345)" in run.fails("write-submission", *arguments)


@pytest.mark.slow
def test_sixty_million_trials_fit_in_4_gb(tmp_path):
    # The lists come through pipes, with the scores in another order, so that no disk is needed.
    (tmp_path / "lists.py").write_text(
        "import sys, numpy as np\n"
        "from sre.io.trials import Trials, write_scores, write_trials\n"
        "names = [str(number) for number in range(20_000)]\n"
        "for block in range(200):\n"
        "    cells = np.arange(300_000) + 300_000 * block\n"
        "    models, tests = np.divmod(cells, 3000) if sys.argv[1] == 'key' else np.divmod(cells, 20_000)[::-1]\n"
        "    trials = Trials(names, names, models, tests, (models - tests) % 100 == 0)\n"
        "    scores = np.random.default_rng(block).normal(2.0 * trials.is_target)\n"
        "    write_trials('-', trials) if sys.argv[1] == 'key' else write_scores('-', trials, scores)\n"
    )
    pipes = [f"'{sys.executable}' '{tmp_path}/lists.py' {kind} |" for kind in ("key", "scores")]
    command = [sys.executable, "-m", "sre.bin.evaluate", "--json", *pipes]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        figures = json.load(process.stdout)
        peak_kilobytes = os.wait4(process.pid, 0)[2].ru_maxrss
    assert figures["targets"] + figures["nontargets"] == 60_000_000
    assert figures["eer"] == pytest.approx(15.87, abs=0.2)
    assert peak_kilobytes < 4e9 / 1024
