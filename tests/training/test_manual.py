"""The code of docs/training.md, run as it stands."""

import inspect
import re
from pathlib import Path

import numpy as np
import pytest
import soundfile
from shell_tools import CHECKOUT

from sre import training
from sre.corpora.channels import record
from sre.corpora.voices import draw_voice, speak
from sre.evaluation import Detection

PAGE = (CHECKOUT / "docs" / "training.md").read_text()
TO_SCORES, FRONT_END = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


def voice(speaker, session):
    rng = np.random.default_rng([speaker, session])
    speech = speak(draw_voice("mf"[speaker % 2], np.random.default_rng(speaker), rng), 4, rng)
    return record(speech, "landline", rng)[0].astype(np.int16)


@pytest.fixture(autouse=True)
def in_tmp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_from_wav_files_to_jfa_scores(run, capfd):
    sets = {"train": (range(12), range(4)), "enroll": (range(12, 18), range(3)), "test": (range(12, 18), range(3, 6))}
    for folder, (speakers, sessions) in sets.items():
        for speaker in speakers:
            Path(f"{folder}/s{speaker}").mkdir(parents=True)
            for session in sessions:
                soundfile.write(f"{folder}/s{speaker}/{session}.wav", voice(speaker, session), 8000)
    assert len(TO_SCORES.splitlines()) <= 25
    names = {}
    exec(TO_SCORES, names)
    _, _, scores, labels = np.array([line.split() for line in capfd.readouterr().out.splitlines()]).T
    assert len(scores) == 6 * 18
    assert Detection(scores.astype(float), labels == "target").eer() < 0.2

    names["test"].save("ark:feats.ark")
    run("extract-vectors", "--ubm=ubm.mdl", "jfa.mdl", "ark:feats.ark", "ark:factors.ark")
    expected = training.extract_vectors(names["jfa"], training.compute_stats(names["ubm"], names["test"]))
    np.testing.assert_equal(dict(training.load_table("ark:factors.ark")), dict(expected))


def test_another_front_end():
    names = {"training": training, "samples": voice(0, 0).repeat(2) / 32768}
    exec(FRONT_END, names)
    frames, dim = names["features"]["call"].shape
    assert dim == 39 and 200 < frames < 400


def test_files_and_arrays_give_the_features_of_the_programs(run):
    samples = voice(0, 0)
    soundfile.write("a.wav", samples, 8000)
    Path("wav.scp").write_text("a a.wav\n")
    Path("utt2spk").write_text("a a\n")
    options = "--sample-frequency=8000 --num-ceps=20 --delta-order=2 --normalisation=mean-variance --vad=energy"
    run("make-front-end", *options.split(), "front_end.mdl")
    run("extract-feats", ".", "front_end.mdl", "ark:feats.ark")
    expected = training.load_table("ark:feats.ark")
    stereo = np.column_stack([np.zeros_like(samples), samples])
    for table in (
        training.compute_features({"a": "a.wav"}),
        training.compute_features({"a": (samples / 32768, 8000)}, "front_end.mdl"),
        training.compute_features({"a": (stereo, 8000)}, training.load("front_end.mdl"), side="B"),
    ):
        assert table.fingerprint == expected.fingerprint
        np.testing.assert_array_equal(table["a"], expected["a"])


def test_the_page_shows_every_function_with_its_real_parameters():
    assert all(re.search(rf"\b{name}\b", PAGE) for name in training.__all__ if name != "Table")
    for name, listed in re.findall(r"`(\w+)\(([^`]+)\)`", PAGE):
        shown = [word.partition("=")[0] for word in listed.split(", ")]
        assert list(inspect.signature(getattr(training, name)).parameters)[: len(shown)] == shown
