"""No program destroys what it was not meant to replace."""

import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import soundfile

from sre.cli import program
from sre.io.datadir import Utterance, write_data_dir
from sre.io.fingerprints import REQUIRED_VARIABLE
from sre.io.models import save_model
from sre.io.tables import TableWriter, read_table
from sre.models.gmm.diagonal import DiagGmm

BOTH = "is both read and written"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    for number, name in enumerate("abc"):
        soundfile.write(f"{name}.wav", rng.normal(0, 0.1, 4000), 16000)
        write_data_dir(name, [Utterance(name, "103", name, f"{name}.wav")])
        save_model(f"{name}.mdl", DiagGmm(np.ones(1), np.full((1, 2), float(number)), np.ones((1, 2))), "")
        Path(f"{name}.scores").write_text(f"m t {number}.5\nm u -1.5\n")
    Path("trials").write_text("m t target\nm u nontarget\n")
    Path("wav.scp").write_text("a a.wav\n")
    Path("own.scp").write_text("a own.mat\n")
    Path("conf").write_text("--dither=0\n")
    Path("notes").write_text("Do not lose this.\n")
    for name, array in [("feats", rng.normal(size=(50, 2))), ("vad", np.ones(50))]:
        with TableWriter(f"ark,scp:{name}.ark,{name}.scp") as writer:
            writer.write("a", array)
    with TableWriter("scp:own.scp") as writer:
        writer.write("a", np.ones((3, 2)))
    Path("soft.ark").symlink_to("feats.ark")
    Path("hard.ark").hardlink_to("feats.ark")
    Path("link").symlink_to("a")


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def refusal(run, *words):
    before = everything()
    message = run.fails(*words)
    assert everything() == before
    return message


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("compute-plp scp:wav.scp scp:wav.scp", "a.wav holds audio, not a single matrix or vector"),
        ("compute-mfcc scp:wav.scp ark:wav.scp", f"wav.scp {BOTH}"),
        ("compute-mfcc scp:wav.scp ark,scp:new.ark,wav.scp", f"wav.scp {BOTH}"),
        ("compute-mfcc scp:wav.scp ark:a.wav", "a.wav holds audio, not an archive of matrices"),
        ("compute-mfcc scp:wav.scp ark:notes", "notes holds something else"),
        ("compute-mfcc scp:wav.scp ark:vad.ark", "vad.ark holds an archive of vectors"),
        ("compute-mfcc scp:wav.scp ark,scp:new.ark,vad.scp", "vad.scp holds the index of another table"),
        ("compute-mfcc scp:wav.scp ark:a", "a is a directory"),
        ("compute-mfcc scp:wav.scp ark,scp:new,./new", "named twice"),
        ("compute-mfcc --config=conf scp:wav.scp ark:conf", f"conf {BOTH}"),
        ("compute-mfcc --write-utt2dur=ark,t:wav.scp scp:wav.scp ark:new", f"wav.scp {BOTH}"),
        ("compute-mfcc --write-utt2dur=a/utt2spk scp:wav.scp ark:new", "not a list of seconds"),
        ("compute-vad a ark,scp:new.ark,a/wav.scp", BOTH),
        ("copy-feats scp:feats.scp ark:feats.ark", f"feats.ark {BOTH}"),
        ("copy-feats scp:feats.scp ark:soft.ark", BOTH),
        ("copy-feats scp:feats.scp ark:hard.ark", BOTH),
        ("copy-feats ark:soft.ark ark:missing/../feats.ark", BOTH),
        ("add-deltas scp:own.scp scp:own.scp", f"own.mat {BOTH}"),
        ("compute-stats a.mdl scp:feats.scp ark:new scp:own.scp ark:feats.ark", BOTH),
        ("extract-feats --skip-bad-audio=notes a a.mdl ark:new", "notes exists and is not as"),
        ("train-ubm scp:feats.scp feats.ark", "feats.ark holds an archive of matrices, not a model"),
        ("train-ubm --checkpoint=a.mdl scp:feats.scp new", "a.mdl holds a model of kind diag_gmm"),
        ("train-ubm --checkpoint=new scp:feats.scp new", "named twice"),
        ("train-jfa scp:feats.scp a/utt2spk b/utt2spk:10", "in the place of <jfa-out>"),
        ("make-gmm-backend a.mdl b.mdl", "b.mdl holds a model of kind diag_gmm"),
        ("export-ubm a.mdl b.mdl", "not a Kaldi GMM"),
        ("train-fusion trials a.scores b.scores", "a.scores holds scores, not a model of kind fusion"),
        ("train-fusion trials a=a.scores b=b.scores", "in the place of <fusion-out>"),
        ("train-fusion --held-out-scores=a.scores trials new a=a.scores", BOTH),
        ("merge-scores trials a.scores b.scores", "a.scores exists and is not as sre-merge-scores left it"),
        ("merge-scores a.scores trials b.scores", "trials holds something else, not scores"),
        ("apply-fusion a.mdl trials a.scores b.scores", "a.scores exists and is not as"),
        ("pool-ubms a.mdl b.mdl c.mdl", "c.mdl exists and is not as sre-pool-ubms left it"),
        ("pool-ubms a.mdl b.mdl a.mdl", BOTH),
        ("split-scp wav.scp new wav.scp", BOTH),
        ("split-scp wav.scp feats.scp", "feats.scp holds the index"),
        ("combine-data a b c", "a holds spk2utt and is not as sre-combine-data left it"),
        ("combine-data link a b", BOTH),
        ("combine-data notes a b", "notes is a file"),
        ("copy-data-dir a b", "b holds spk2utt"),
        ("augment-data a a", BOTH),
        ("subset-data-dir --utt-list=b/utt2spk a b", BOTH),
    ],
)
def test_a_slip_is_refused_and_changes_nothing(run, command, cause):
    assert cause in refusal(run, *command.split())


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("ark:cat feats.ark |", "ark:feats.ark"),
        ("ark:sre-copy-feats scp:feats.scp ark:- |", "ark:feats.ark"),
        ("scp:cat feats.scp |", "ark:feats.ark"),
        ("scp,p:echo a feats.ark:2[0:9] |", "ark:feats.ark"),
        ("scp:own.scp", "scp:cat own.scp |"),
        ("ark:feats.ark", "ark:| cat > 'feats.ark'"),
    ],
)
def test_files_behind_commands_are_spared(run, source, target):
    assert BOTH in refusal(run, "copy-feats", source, target)


def test_audio_that_a_piped_list_names_is_spared(run):
    assert "holds audio" in refusal(run, "compute-mfcc", "scp:wav.scp", "scp:cat wav.scp |")


@pytest.mark.parametrize("kind", ["ark", "scp"])
def test_what_standard_input_brings_is_spared(kind):
    with open(f"feats.{kind}") as stdin:
        command = [sys.executable, "-m", "sre.bin.add_deltas", f"{kind}:-", "ark:feats.ark"]
        assert BOTH in subprocess.run(command, stdin=stdin, capture_output=True, text=True).stderr
    assert dict(read_table("scp:feats.scp"))["a"].shape == (50, 2)


@pytest.mark.parametrize(
    "command",
    [
        "compute-mfcc --write-utt2dur=a/utt2dur scp:a/wav.scp ark,scp:a/feats.ark,a/feats.scp",
        "compute-mfcc --write-utt2dur=/dev/null scp:wav.scp ark:/dev/null",
        "compute-vad a ark,scp,t:a/vad.ark,a/vad.scp",
        "copy-feats scp:feats.scp ark,t:/dev/stdout",
        "copy-feats scp:feats.scp scp:own.scp",
        "add-deltas scp:own.scp ark:soft.ark",
        "partition-feats scp:feats.scp a/utt2spk ark:new.ark new.utt2spk",
        "export-ubm a.mdl new",
        "merge-scores trials new a.scores b.scores",
        "pool-ubms a.mdl b.mdl new",
        "split-scp wav.scp one two",
        "combine-data new a b",
        "copy-data-dir --utt-prefix=new a new",
        "subset-data-dir a 1 1",
        "split-data a 1",
        "fix-data-dir a",
    ],
)
def test_a_command_runs_again_over_its_own_output(run, command):
    run(*command.split())
    first = everything()
    run(*command.split())
    assert everything() == first


def test_an_output_is_its_makers_until_it_changes(run):
    run("merge-scores", "trials", "new", "a.scores")
    run("merge-scores", "trials", "new", "b.scores")
    assert Path("new").read_text() == Path("b.scores").read_text()
    shutil.copy("c.scores", "new")
    assert "not as sre-merge-scores left it" in refusal(run, "merge-scores", "trials", "new", "a.scores")


def test_a_data_directory_stays_its_makers_when_moved_or_given_features(run):
    run("combine-data", "new", "a", "b")
    Path("new").rename("moved")
    shutil.copy("feats.scp", "moved")
    run("combine-data", "moved", "a", "c")
    assert Path("moved/utt2spk").read_text() == "a 103\nc 103\n"
    assert "not as sre-copy-data-dir left it" in refusal(run, "copy-data-dir", "a", "moved")


def test_a_corpus_does_not_tidy_away_its_own_source(run):
    Path("corpus/train_raw").mkdir(parents=True)
    Path("corpus/summary.txt").touch()
    assert BOTH in refusal(run, "prepare-corpus", "corpus/train_raw", "corpus")


def test_what_holds_nothing_is_written(run):
    Path("empty").touch()
    Path("logs/log").mkdir(parents=True)
    os.mkfifo("fifo")
    received = []
    reader = threading.Thread(target=lambda: received.append(Path("fifo").read_text()), daemon=True)
    reader.start()
    for name in ("empty", "fifo"):
        run("merge-scores", "trials", name, "a.scores")
    run("combine-data", "logs", "a", "b")
    reader.join()
    assert received == [Path("empty").read_text()] == [Path("a.scores").read_text()]


@pytest.mark.parametrize("size", [40, 400])
def test_a_model_that_is_cut_short_can_be_made_again(run, size):
    os.truncate("a.mdl", size)
    run("train-ubm", "--num-gauss=1", "scp:feats.scp", "a.mdl")


def test_a_step_replaces_old_and_damaged_outputs_but_no_input_or_other_kind(run, monkeypatch):
    monkeypatch.setenv(REQUIRED_VARIABLE, "1")
    run("pool-ubms", "a.mdl", "b.mdl", "c.mdl")
    run("pool-ubms", "a.mdl", "b.mdl", "notes")
    assert BOTH in refusal(run, "pool-ubms", "a.mdl", "b.mdl", "b.mdl")
    assert "holds audio" in refusal(run, "pool-ubms", "a.mdl", "b.mdl", "a.wav")


def test_a_new_program_is_covered_by_its_names_even_if_it_fails():
    @program
    def main(source: Path, novelty_out: Path, *, fail: bool = False) -> None:
        novelty_out.write_text(source.read_text())
        if fail:
            raise OSError("stopped")

    before = everything()
    for words in (["trials", "notes"], ["trials", "trials"], ["trials", "a"]):
        with pytest.raises(SystemExit):
            main(words)
    assert everything() == before
    with pytest.raises(SystemExit):
        main(["--fail", "trials", "new"])
    main(["notes", "new"])
    assert Path("new").read_text() == "Do not lose this.\n"
