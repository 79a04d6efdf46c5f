from pathlib import Path

import numpy as np
import pytest
import soundfile

from sre.corpora.demo import SIZES, plan_demo, synthesise
from sre.corpora.simulation import CHANNEL_SETS
from sre.corpora.voices import draw_voice, speak
from sre.io.datadir import read_data_dir

rng = np.random.default_rng


def test_a_recording_depends_only_on_its_name_and_the_seed():
    (entry, seconds), *_ = plan_demo(SIZES["tiny"], CHANNEL_SETS["all"], Path())
    np.testing.assert_array_equal(synthesise(entry, seconds, 0), synthesise(entry, seconds, 0))
    assert not np.array_equal(synthesise(entry, seconds, 0), synthesise(entry, seconds, 1))


def test_telephone_alone_has_as_much_speech():
    totals = {sum(s for _, s in plan_demo(SIZES["full"], channels, Path())) for channels in CHANNEL_SETS.values()}
    assert len(totals) == 1


def test_a_voice_is_closer_to_itself_than_to_others():
    def spectrum(speaker, session):
        speech = speak(draw_voice("f", rng(speaker), rng(session)), 20, rng(session))
        logs = np.log(np.mean(abs(np.fft.rfft(speech.reshape(-1, 64) * np.hanning(64))) ** 2, axis=0))
        return logs - logs.mean()

    first, second = (np.array([spectrum(n, day + n) for n in range(8)]) for day in (100, 200))
    distances = np.linalg.norm(first[:, None] - second, axis=2)
    assert np.diag(distances).mean() < 0.7 * distances.mean()


def test_the_script_synthesises_once(script, run, tmp_path, times):
    out = tmp_path / "corpus"
    assert "synthetic" in script("demo", "--size", "tiny", out)
    lists = {path.name for path in (out / "eval_test").iterdir()}
    assert {f"trials_{name}" for name in ("single", "cross", "room", "roomtel")} <= lists
    assert {"ident_single", "ident_cross", "id2person", "spk2gender"} <= lists
    sides = {u.channel: soundfile.info(u.source).channels for u in read_data_dir(out / "train")}
    assert sides == {"landline": 1, "cellular": 1, "mic": 1, "interview": 2}
    run("prepare-data", out, tmp_path / "data")
    assert (tmp_path / "data/synthetic").exists()
    before = times(out / "audio")
    script("demo", "--size", "tiny", "--nj", "2", out)
    assert times(out / "audio") == before


@pytest.mark.slow
def test_the_script_repairs_and_replaces(script, folder, tmp_path):
    out = tmp_path / "corpus"
    script("demo", "--size", "tiny", out)
    audio = {path: path.read_bytes() for path in out.rglob("*.wav")}
    next(iter(audio)).unlink()
    script("demo", "--size", "tiny", "--nj", "2", out)
    assert {path: path.read_bytes() for path in out.rglob("*.wav")} == audio
    script("demo", "--size", "tiny", "--channels", "telephone", out)
    assert not list(out.rglob("*room*")) and not list(out.rglob("*interview*"))
    script("folder", "--corpus-dir", folder, out)
    assert not (out / "synthetic").exists() and not (out / "audio").exists()
