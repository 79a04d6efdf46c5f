import json
import shutil

import numpy as np
import pytest
import soundfile
import soxr
from recipe_runs import SYSTEMS, read_columns

from sre.io.datadir import read_data_dir
from sre.system import InputError, OperatingPoint, Recogniser


@pytest.fixture
def system(finished):
    return finished("nist2010").path / "system"


@pytest.fixture
def voices(tiny):
    """Two enrolment recordings of different people."""
    utterances = read_data_dir(tiny / "eval_enroll")
    return utterances[1].source, utterances[-1].source


@pytest.mark.parametrize("recipe", SYSTEMS)
def test_a_moved_system_scores_as_the_recipe_does(finished, recipe, tmp_path):
    exp = finished(recipe)
    moved = shutil.copytree(exp.path / "system", tmp_path / "moved")
    hidden = exp.path.rename(exp.path.with_name("hidden"))
    try:
        recogniser = Recogniser(moved, tmp_path / "speakers")
        for u in read_data_dir(exp.data / "eval_enroll"):
            recogniser.enroll(u.speaker, u.source, channel=u.channel, gender=u.gender)
        tests = read_data_dir(exp.data / "eval_test")[::3]
        llrs = {u.key: recogniser.identify(u.source, channel=u.channel, gender=u.gender).llrs for u in tests}
    finally:
        hidden.rename(exp.path)
    expected = {trial: score for trial, score in exp.scores("final").items() if trial[1] in llrs}
    np.testing.assert_allclose([llrs[test][model] for model, test in expected], list(expected.values()), atol=1e-3)


def test_the_commands(system, voices, tmp_path, run):
    ann, bob = voices
    speakers, name = tmp_path / "speakers", "../Zoë <b> $(x)"
    run("enroll", system, speakers, name, ann)
    assert "is enrolled already" in run.fails("enroll", system, speakers, name, bob)
    assert [path.name for path in tmp_path.iterdir()] == ["speakers"]
    same, other = (json.loads(run("verify", "--json", system, speakers, name, audio).out) for audio in voices)
    assert same["accept"] and not other["accept"] and same["llr"] > same["threshold"] > other["llr"]
    assert run("verify", "--p-target=1e-300", system, speakers, name, ann).out.startswith("reject")
    answers = run("identify", "--json", system, speakers, ann, bob).out.splitlines()
    assert [json.loads(line)["speaker"] for line in answers] == [name, "unknown"]
    run("enroll", "--replace", system, speakers, name, bob)
    assert run("verify", system, speakers, name, bob).out.startswith("accept")
    assert "'carl' is not enrolled" in run.fails("verify", system, speakers, "carl", bob)


def test_speakers_of_another_system_are_refused(finished, system, voices, tmp_path, run):
    run("enroll", system, tmp_path, "ann", voices[0])
    other = finished("cslp2006").path / "system"
    for words in (["enroll", "bob"], ["enroll", "--replace", "ann"], ["verify", "ann"], ["identify"]):
        assert "another system" in run.fails(words[0], other, tmp_path, *words[1:], voices[1])


def test_silence_is_refused_for_enrolment_and_neutral_as_a_test(system, voices, tmp_path):
    recogniser, silence = Recogniser(system, tmp_path), (np.zeros(16000), 8000)
    with pytest.raises(InputError, match="no speech"):
        recogniser.enroll("ann", voices[0], silence)
    assert recogniser.speakers() == []
    recogniser.enroll("ann", voices[0])
    verdict = recogniser.verify("ann", silence, point=OperatingPoint(1, 1, 0.9))
    assert (verdict.llr, verdict.accept, recogniser.identify(silence).speaker) == (0, False, None)


def test_arrays_other_formats_and_other_levels_score_alike(system, tiny, voices, tmp_path):
    recogniser = Recogniser(system, tmp_path / "speakers")
    recogniser.enroll("ann", voices[0])
    path = read_columns(tiny / "eval_test/wav.scp")[0][1]
    samples, expected = soundfile.read(path)[0], recogniser.verify("ann", path).llr
    for array in (samples, soundfile.read(path, dtype="int16")[0], np.column_stack([samples, samples[::-1]])):
        assert recogniser.verify("ann", (array, 8000)).llr == pytest.approx(expected, abs=1e-4)
    soundfile.write(tmp_path / "a|", soxr.resample(samples, 8000, 44100), 44100, "PCM_24", format="FLAC")
    for recording in (str(tmp_path / "a|"), (samples / 32, 8000)):
        assert recogniser.verify("ann", recording).llr == pytest.approx(expected, abs=0.5)
    with pytest.raises(InputError, match=r"\[frames, channels\]"):
        recogniser.verify("ann", (samples[None], 8000))
