import csv
import importlib.util
import os
import re
import subprocess
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import soundfile

from sre.evaluation import CSLP, Detection
from sre.io.datadir import Utterance, write_data_dir
from sre.io.models import save_model
from sre.io.trials import read_scored, read_scores, read_trials, write_scores
from sre.io.tsv import read_tsv, write_tsv
from sre.reporting.result_tables import PAPER_SYSTEMS
from sre.scoring.fusion import Fusion

ROOT = Path(__file__).parents[2]
JUDGE = ROOT.parent / "shared" / "benchmark" / "judge.py"
SYSTEMS = [*{**PAPER_SYSTEMS["cslp2006"], **PAPER_SYSTEMS["nist2010"]}, "ivector", "final"]
MODELS = ["<script>", "=1+1", "$x$", "m3", "m4", "m5"]
CHANNELS = ("landline", "cellular")


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines))


@pytest.fixture
def exp(tmp_path):
    """Six enrolled speakers and two strangers, with four tests each."""
    exp, rng = tmp_path / "an exp", np.random.default_rng(0)
    audio = tmp_path / "bursts.wav"
    soundfile.write(audio, rng.normal(size=16000) * np.repeat([0.001, 0.1, 0.001, 0.1], 4000), 8000)
    pairs = list(product(range(6), range(32)))
    for name in ("dev", "eval"):
        enrolled = [Utterance(m, m, m, str(audio), channel="landline", gender="f") for m in MODELS]
        tests = [Utterance(f"t{t}", f"t{t}", f"t{t}", str(audio), channel=CHANNELS[t // 8 % 2]) for t in range(32)]
        test_dir = exp / "data" / f"{name}_test"
        write_data_dir(exp / "data" / f"{name}_enroll", enrolled)
        write_data_dir(test_dir, tests)
        key = {(m, t): f"{MODELS[m]} t{t} {'target' if m == t % 8 else 'nontarget'}" for m, t in pairs}
        write_lines(test_dir / "trials", [line for (_, t), line in key.items() if t < 30])
        write_lines(test_dir / "trials_<script>", [line for (_, t), line in key.items() if t < 12])
        write_lines(test_dir / "trials_=1+1", [line for (_, t), line in key.items() if 12 <= t < 30])
        write_lines(test_dir / "ident_single", [line for (m, _), line in key.items() if m < 4])
        for system in SYSTEMS:
            lines = [f"{MODELS[m]} t{t} {rng.normal(4 * (m == t % 8) - 2, 2)}" for m, t in pairs]
            write_lines(exp / "scores" / system / f"{name}.scores", lines)
    for system in ("fusion", "final"):
        write_lines(exp / system / "held_out.trials", key.values())
        write_lines(exp / system / "held_out.scores", lines)
    return exp


def results_of(run, exp, *arguments):
    run("make-results", exp, exp / "results.tsv", *arguments)
    return {(row["system"], row["set"], row["condition"]): row for row in read_tsv(exp / "results.tsv")}


def row_of(text, start):
    return next(line for line in text.splitlines() if line.startswith(start)).removeprefix(start).split()


@pytest.mark.skipif(not JUDGE.exists(), reason="needs the independent judge")
def test_results_agree_with_the_judge(run, exp):
    spec = importlib.util.spec_from_file_location("judge", JUDGE)
    spec.loader.exec_module(judge := importlib.util.module_from_spec(spec))
    results = results_of(run, exp, "final")
    for name, figures in judge.judge(exp / "data" / "eval_test", exp / "scores" / "final" / "eval.scores").items():
        row = results["final", "eval", "all" if name == "trials" else name.removeprefix("trials_")]
        for figure, value in figures.items():
            assert float(row[figure.replace("correct", "identification")]) == pytest.approx(value, abs=1e-4)


def test_results_have_intervals_and_no_formulas(run, exp):
    row = results_of(run, exp, "final")["final", "dev", "=1+1"]
    assert float(row["eer_low"]) <= float(row["eer"]) < float(row["eer_high"])
    header, *rows = csv.reader((exp / "results.tsv").read_text().splitlines(), delimiter="\t")
    assert header[:4] == ["system", "set", "condition", "eer"]
    assert not any(cell.startswith("=") for row in rows for cell in row)


def test_any_name_survives_a_table(tmp_path):
    names = ["=1+1", "'=1", "-a", "@a", "'quoted'", '"a', "a\tb"]
    write_tsv(tmp_path / "table", ["name"], [{"name": name} for name in names])
    assert [row["name"] for row in read_tsv(tmp_path / "table")] == names


def test_results_do_not_depend_on_line_order_or_threads(run, exp):
    expected = results_of(run, exp, "jfa", "final")
    for path in (exp / "data" / "dev_test" / "trials", exp / "scores" / "final" / "dev.scores"):
        write_lines(path, sorted(path.read_text().splitlines(), key=lambda line: line[::-1]))
    assert results_of(run, exp, "--num-threads=2", "jfa", "final") == expected


def test_a_missing_score_leaves_no_results(run, exp):
    path = exp / "scores" / "final" / "eval.scores"
    write_lines(path, path.read_text().splitlines()[1:])
    assert "no score for 1 of" in run.fails("make-results", exp, exp / "results.tsv", "final")
    assert not (exp / "results.tsv").exists()


def test_the_posters_tables(run, exp):
    results = results_of(run, exp, *SYSTEMS)
    pair = {"first": "jfa", "second": "fsh", "set": "eval", "condition": "all", "eer": 3.21}
    write_tsv(exp / "fusion" / "pairs.tsv", list(pair), [pair])
    text = run("make-tables", "--paper=nist2010", exp).out
    *subsystems, fused = (float(results[system, "eval", "all"]["eer"]) for system in PAPER_SYSTEMS["nist2010"])
    gain = f"{round(100 * (1 - fused / min(subsystems)))}%"
    assert row_of(text, "all")[2:] == [*(f"{eer:.2f}" for eer in (*subsystems, fused)), gain]
    assert row_of(text, "jfa+fsh") == ["3.21"]
    assert row_of(text, "ivector")[-2] == "-"  # the Cllr of an uncalibrated system
    assert "cross-validated" in text and "NOTICE" not in text


def test_the_cslp_tables_take_their_tasks_from_the_channels(run, exp):
    fusion = Fusion((), ("single", "cross"), (), ("cslp",), np.array([[99.0], [-1.0]]), True, False)
    save_model(exp / "fusion" / "final.mdl", fusion, "")
    results = results_of(run, exp, "--channel-conditions", *SYSTEMS)
    text = run("make-tables", "--paper=cslp2006", exp).out
    trials = read_trials(exp / "data" / "eval_test" / "trials")
    cross = trials.take(np.array([int(test[1:]) // 8 % 2 == 1 for test in trials.tests])[trials.test_index])
    detection = Detection(read_scores(exp / "scores" / "fusion" / "eval.scores", cross), cross.is_target)
    assert row_of(text, "Fusion")[2:] == [f"{100 * detection.eer():.2f}", f"{50 * detection.min_dcf(CSLP):.2f}"]
    assert row_of(text, "Cross-channel verification") == [f"{50 * detection.actual_dcf(CSLP, -1):.2f}"]
    assert row_of(text, "Single-channel verification") == ["50.00"]
    ranked, fixed = map(float, row_of(text, "Single-channel identification"))
    assert ranked == pytest.approx(float(results["fusion", "eval", "ident_single"]["identification"]), abs=0.01)
    assert 0 < fixed <= 100


def test_notices(run, exp):
    for path in (exp / "data" / "eval_test").glob("[ti][rd]*"):
        write_lines(path, [line.rsplit(" ", 1)[0] for line in path.read_text().splitlines()])
    write_lines(exp / "data" / "dev_test" / "trials_lonely", ["m3 t0 nontarget"])
    write_lines(exp / "data" / "synthetic", [])
    write_lines(exp / "data" / "notices", ["2 speakers are in both train and dev"])
    write_lines(exp / "feats" / "dev_test.skipped", ["t1 cut short"])
    write_lines(exp / "feats" / "mfcc" / "dev_test.seconds", ["t0 1.5", "t1 0.0", "t2 0.0"])
    results = results_of(run, exp, "final")
    assert {name for _, name, _ in results} == {"dev"} and results["final", "dev", "lonely"]["eer"] == ""
    for text in (run("make-tables", "--paper=cslp2006", exp).out, run("make-report", "--paper=nist2010", exp, "-").out):
        for notice in (
            "synthetic",
            "only dev is reported",
            "both train and dev",
            "No error rates for dev lonely",
            "1 recording(s) of dev_test were skipped as unreadable (t1)",
            "1 recording(s) of dev_test have no speech (t2)",
        ):
            assert notice in text


def test_the_page_is_whole_and_names_stay_text(run, exp):
    results_of(run, exp, "jfa", "fusion", "final")
    (exp / "feats" / "mfcc").mkdir(parents=True)
    run("make-front-end", "--sample-frequency=8000", "--vad=energy", exp / "feats" / "mfcc" / "final.mdl")
    write_lines(exp / "data" / "summary.tsv", ["set\thours", "train\t1.25"])
    write_lines(exp / "sizes.tsv", ["name\tvalue\tpaper", "rank\t17\t300"])
    write_lines(exp / "stage_times.tsv", ["stage\ttitle\tseconds", "1\tFeatures\t0"])
    page = run("make-report", "--paper=nist2010", exp, "-").out
    assert "<script" not in page and "<h3>&lt;script&gt;</h3>" in page and ">$x$<" in page
    assert all(target.startswith(("#", "data:")) for target in re.findall(r'(?:src|href)="([^"]*)', page))
    assert page.count("<img") == 3 + 3 + 1  # DET curves, scores and the VAD
    for part in ("95% interval", "highest scores", "energy keeps", ">1.25<", ">300<", "1. Features"):
        assert part in page
    assert not re.search(r"\bnan\b", re.sub('base64,[^"]*', "", page))


def test_the_step_prints_its_tables_also_when_current(exp):
    write_lines(exp / "data" / "eval_test" / "reco2file_and_channel", [f"t{t} stem{t} A" for t in range(32)])

    def step():
        command = [ROOT / "steps" / "report.sh", "--paper", "nist2010", exp, "jfa", "final"]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout, [os.stat(exp / name).st_mtime_ns for name in ("report.html", "submission.txt")]

    first = step()
    assert "JFA" in first[0] and step() == first
    assert (exp / "submission.txt").read_text().startswith("core core f <script> stem0 a ")


def test_reversed_scores_get_a_notice(run, exp):
    eer = float(results_of(run, exp, "jfa")["jfa", "eval", "all"]["eer"])
    trials, scores = read_scored(path := exp / "scores" / "jfa" / "eval.scores")
    write_scores(path, trials, -scores)
    results_of(run, exp, "jfa", "final")
    for text in (run("make-tables", "--paper=nist2010", exp).out, run("make-report", "--paper=nist2010", exp, "-").out):
        assert text.count("look reversed") == 1 and "jfa on eval look" in text and f"EER is {eer:.2f}%" in text
