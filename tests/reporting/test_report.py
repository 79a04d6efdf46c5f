import base64
import csv
import html
import importlib.util
import os
import re
import shutil
import subprocess
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import soundfile

from sre.evaluation import CSLP, Detection
from sre.io.datadir import Utterance, read_data_dir, write_data_dir
from sre.io.models import save_model
from sre.io.trials import read_scored, read_scores, read_trials, write_scores
from sre.io.tsv import read_tsv, write_tsv
from sre.reporting.durations import figures_by_duration
from sre.reporting.result_tables import PAPER_SYSTEMS
from sre.reporting.trial_set import read_trial_set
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


def test_the_step_prints_its_tables_also_when_current_and_follows_its_systems(exp):
    write_lines(exp / "data" / "eval_test" / "reco2file_and_channel", [f"t{t} stem{t} A" for t in range(32)])

    def step(*systems):
        command = [ROOT / "steps" / "report.sh", "--paper", "nist2010", exp, *systems]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout, [os.stat(path).st_mtime_ns for path in (exp / "report.html", *exp.glob("submission.txt"))]

    first = step("jfa", "final")
    assert "JFA" in first[0] and step("jfa", "final") == first
    assert (exp / "submission.txt").read_text().startswith("core core f <script> stem0 a ")
    shutil.rmtree(exp / "fusion")
    for shown in step("gsv")[0], (exp / "results.tsv").read_text(), (exp / "report.html").read_text():
        assert "gsv" in shown and not re.search(r"[>\n](jfa|final)\s", shown.replace("<", " "))
    assert not (exp / "submission.txt").exists()


def test_reversed_scores_get_a_notice(run, exp):
    eer = float(results_of(run, exp, "jfa")["jfa", "eval", "all"]["eer"])
    trials, scores = read_scored(path := exp / "scores" / "jfa" / "eval.scores")
    write_scores(path, trials, -scores)
    results_of(run, exp, "jfa", "final")
    for text in (run("make-tables", "--paper=nist2010", exp).out, run("make-report", "--paper=nist2010", exp, "-").out):
        assert text.count("look reversed") == 1 and "jfa on eval look" in text and f"EER is {eer:.2f}%" in text


def page_of(run, exp, paper="nist2010"):
    page = run("make-report", f"--paper={paper}", exp, "-").out
    assert set(re.findall('href="#([^"]*)', page)) == set(re.findall('<section id="([^"]*)', page))
    assert not re.search(r"\b(nan|inf|None)\b", re.sub('base64,[^"]*', "", page))
    return page


def rows_under(page, title):
    """The text of the cells of a table's rows."""
    body = page.split(f"<h3>{title}</h3>")[1].split("<tbody>")[1].split("</tbody>")[0]
    rows = [re.findall("<t?d[^>]*>([^<]+)</[td]d>", row) for row in body.split("</tr>")[:-1]]
    return [[*map(html.unescape, row)] for row in rows]


@pytest.mark.parametrize(
    ("paper", "systems"),
    [
        ("nist2010", ["jfa"]),
        ("nist2010", ["gsv", "jfa"]),
        ("nist2010", ["jfa", "fsh", "fusion"]),
        ("nist2010", ["fusion"]),
        ("nist2010", ["ivector"]),
        ("cslp2006", ["mfcc_svm"]),
        ("cslp2006", ["tdct_gmm", "final"]),
    ],
)
def test_a_subset_reports_its_own_systems_only(run, exp, paper, systems):
    for path in exp.glob("data/*_test/trials_*"):
        path.unlink()
    if "fusion" not in systems:  # as a fuller run leaves it
        write_lines(exp / "fusion" / "pairs.tsv", ["first\tsecond\tset\tcondition\teer", "jsv\tjsf\teval\tall\t3"])
    results = results_of(run, exp, *systems)
    assert {system for system, _, _ in results} == set(systems)
    text, page = run("make-tables", f"--paper={paper}", exp).out, page_of(run, exp, paper)
    for shown in text, re.sub('base64,[^"]*', "", page):
        for system in set(SYSTEMS) - {*systems, "fusion"}:
            assert not re.search(rf"\b({system}|{PAPER_SYSTEMS[paper].get(system, system)})\b", shown)
        assert ("fusion" in shown.lower()) == ("fusion" in systems)
        assert ("Rel. imp." in shown) == ("fusion" in systems and len(systems) > 1)
    for system in ["final"] if "final" in systems else systems:
        assert "{:.2f} [".format(float(results[system, "eval", "all"]["eer"])) in text
    best = min(systems, key=lambda system: float(results[system, "dev", "all"]["eer"]))
    featured = next(system for system in ("final", "fusion", best) if system in systems)
    assert f"Worst speakers of {featured}" in page and "<h3>Calibration</h3>" in page


@pytest.mark.parametrize(("speakers", "score"), [(1, "perfect"), (2, "perfect"), (3, "constant")])
def test_a_handful_of_trials_make_a_report(run, exp, speakers, score):
    """With two sessions, a speaker has one model and one test. So few cannot be cross-validated."""
    pairs = {f"{MODELS[m]} t{t}": m == t for m, t in product(range(speakers), repeat=2)}
    for name in "dev", "eval":
        for path in (exp / "data" / f"{name}_test").glob("*_[<=s]*"):
            path.unlink()
        key = [f"{pair} {'non' * (not same)}target" for pair, same in pairs.items()]
        write_lines(exp / "data" / f"{name}_test" / "trials", key)
        scores = [f"{pair} {int(same and score == 'perfect')}" for pair, same in pairs.items()]
        write_lines(exp / "scores" / "final" / f"{name}.scores", scores)
    for suffix in "trials", "scores":
        write_lines(exp / "final" / f"held_out.{suffix}", [])
    write_lines(exp / "feats" / "mfcc" / "eval_test.seconds", [f"t{t} {t + 1}" for t in range(32)])
    row = results_of(run, exp, "final")["final", "eval", "all"]
    assert (row["eer"] and float(row["eer"]), row["eer_low"]) == ({1: "", 2: 0, 3: 50}[speakers], "")
    for shown in run("make-tables", "--paper=nist2010", exp).out, page_of(run, exp):
        assert "too few speakers for intervals" in shown and "cross-validated" not in shown


def test_the_worst_trials_and_speakers_come_with_their_files(run, exp):
    test_dir = exp / "data" / "eval_test"
    tests = [
        replace(u, source=f"/audio/<b>{u.key} & co.wav", start=1.5, end=4, side=1) for u in read_data_dir(test_dir)
    ]
    write_data_dir(test_dir, tests)
    enrolled = [Utterance(f"{m}-{n}", m, f"{m}-{n}", f"/audio/{m}-{n}.wav") for m in MODELS for n in range(5)]
    write_data_dir(exp / "data" / "eval_enroll", enrolled)
    write_lines(
        test_dir / "id2person",
        [*(f"{m} <i>{n}" for n, m in enumerate(MODELS)), *(f"t{t} <i>{t % 8}" for t in range(32))],
    )
    scores = {(m, t): 5 if m == t % 8 else -5 for m, t in product(range(6), range(32))}
    scores |= {(3, 11): -9, (3, 19): -8, (4, 4): -7, (5, 6): 9, (5, 14): 8}
    write_lines(exp / "scores" / "jfa" / "eval.scores", [f"{MODELS[m]} t{t} {s}" for (m, t), s in scores.items()])
    results_of(run, exp, "jfa")
    page = page_of(run, exp)
    assert "<b>t" not in page and "<i>3" not in page

    def files(model, test):
        enrolment = [f"/audio/{model}-{n}.wav" for n in range(3)]
        return [*enrolment, "and 2 more", f"/audio/<b>{test} & co.wav (channel 2, 1.50 s to 4.00 s)"]

    lowest = rows_under(page, "Target trials with the lowest scores")
    assert lowest[:2] == [["m3", "t11", "<i>3", "? / cellular", "-9.00"], files("m3", "t11")]
    assert rows_under(page, "Nontarget trials with the highest scores")[0][:3] == ["m5", "t6", "<i>5 / <i>6"]
    assert rows_under(page, "Speakers most often missed") == [
        *(["<i>3", "2 of 4", "50.0", "-9.00"], files("m3", "t11")),
        *(["<i>4", "1 of 4", "25.0", "-7.00"], files("m4", "t4")),
    ]
    confused = rows_under(page, "Speakers most often confused with others")
    assert [row[:2] for row in confused[::2]] == [["<i>6", "2 of 18"], ["<i>5", "2 of 46"]]


def test_errors_are_grouped_by_duration(exp):
    trial_set = read_trial_set(exp / "data" / "eval_test")
    condition, scores = trial_set.conditions["all"], trial_set.scores(exp / "scores" / "jfa" / "eval.scores")
    numbers = np.array([int(test[1:]) for test in trial_set.pairs.tests])[trial_set.pairs.test_index[condition.rows]]
    seconds = np.where(numbers < 8, 2.5 + numbers % 2, 10.0)
    groups = figures_by_duration(trial_set, condition, scores, seconds)
    assert list(groups) == ["2.5\N{EN DASH}3.5", "10"]
    for figures, inside in zip(groups.values(), (numbers < 8, numbers >= 8)):
        detection = Detection(scores[condition.rows[inside]], condition.is_target[inside])
        assert (figures["eer"], figures["targets"]) == (100 * detection.eer(), len(detection.targets))
        assert figures["eer_low"] <= figures["eer"] <= figures["eer_high"]


def test_durations_come_from_any_front_end_or_else_from_utt2dur(run, exp):
    def plotted():
        found = re.findall('base64,([^"]*)" alt="Plot: By length', page_of(run, exp))
        return [re.search("Seconds of ([a-z ]*) ", base64.b64decode(svg).decode())[1] for svg in found]

    for path in exp.glob("data/*_test/trials_*"):
        path.unlink()
    results_of(run, exp, "jfa")
    write_lines(exp / "data" / "eval_test" / "utt2dur", [f"t{t} {t + 1}" for t in range(32)])
    write_lines(exp / "feats" / "plp52" / "eval_enroll.seconds", [f"{m} {n}" for n, m in enumerate(MODELS)])
    assert plotted() == ["audio in the test", "speech in the enrolment"]
    write_lines(exp / "feats" / "plp52" / "eval_test.seconds", [f"t{t} 3" for t in range(32)])
    assert plotted() == ["speech in the enrolment"]
