import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from sre.io.models import load_model
from sre.io.tables import TableWriter, read_table
from sre.vad import EnergyGmms


def write_data(folder, sources):
    (folder / "wav.scp").write_text("".join(f"{key} {source}\n" for key, source in sources.items()))
    (folder / "utt2spk").write_text("".join(f"{key} {key}\n" for key in sources))


@pytest.fixture
def sources(tmp_path, talk):
    paths = {f"u{seed}": tmp_path / f"take {seed}.wav" for seed in range(4)}
    for seed, path in enumerate(paths.values()):
        soundfile.write(path, talk(10, seed)[0] / 32768, 8000)
    write_data(tmp_path, paths)
    return paths


def test_trained_gmms_find_the_speech(run, tmp_path, sources, talk):
    run("train-vad", tmp_path, tmp_path / "vad.mdl")
    run("compute-vad", "--vad=gmm", f"--vad-model={tmp_path}/vad.mdl", tmp_path, f"ark:{tmp_path}/vad.ark")
    flags = dict(read_table(f"ark:{tmp_path}/vad.ark"))
    assert list(flags) == list(sources)
    assert np.mean(flags["u2"] == talk(10, 2)[1][1:-1]) > 0.95
    assert "--vad-model" in run.fails("compute-vad", "--vad=gmm", tmp_path, "ark:/dev/null")


def test_training_ignores_order_and_passes_over_bad_audio(run, tmp_path, sources):
    run("train-vad", "--max-utterances=2", tmp_path, tmp_path / "a.mdl")
    write_data(tmp_path, dict(reversed(sources.items())))
    run("train-vad", "--max-utterances=2", tmp_path, tmp_path / "b.mdl")
    assert len({load_model(tmp_path / name, EnergyGmms).fingerprint for name in ("a.mdl", "b.mdl")}) == 1
    write_data(tmp_path, sources | {"bad": "false |"})
    assert "Passing over bad" in run("train-vad", tmp_path, tmp_path / "c.mdl").err
    write_data(tmp_path, {"bad": "false |"})
    assert "no utterance is readable" in run.fails("train-vad", tmp_path, tmp_path / "d.mdl")


def test_training_from_labels(run, tmp_path, sources, talk):
    def train(attempt, labels):
        with TableWriter(f"ark:{tmp_path}/labels.ark") as writer:
            writer.write("u1", labels.astype(np.float32))
        return attempt("train-vad", f"--labels=ark:{tmp_path}/labels.ark", tmp_path, tmp_path / "vad.mdl")

    truth = talk(10, 1)[1]
    train(run, truth[1:-1])
    gmms = load_model(tmp_path / "vad.mdl", EnergyGmms).model
    np.testing.assert_allclose((gmms.weights * gmms.means).sum(axis=1), [39.5, 63], atol=2)
    assert "key u1" in train(run.fails, truth[::2])
    assert "no non-speech frames" in train(run.fails, np.ones(1000))


@pytest.mark.parametrize(
    ("options", "frames"), [([], 998), (["--snip-edges=false"], 1000), (["--frame-length=30", "--frame-shift=20"], 499)]
)
def test_vectors_follow_the_framing(run, tmp_path, sources, options, frames):
    run("compute-vad", *options, f"scp:{tmp_path}/wav.scp", f"ark:{tmp_path}/vad.ark")
    assert {len(flags) for _, flags in read_table(f"ark:{tmp_path}/vad.ark")} == {frames}


def test_silence_is_reported_and_the_run_goes_on(run, tmp_path, sources):
    soundfile.write(sources["u1"], np.zeros(8000), 8000)
    assert "no speech in 1 utterance(s): u1" in run("compute-vad", tmp_path, f"ark:{tmp_path}/vad.ark").err
    assert [flags.any() for _, flags in read_table(f"ark:{tmp_path}/vad.ark")] == [True, False, True, True]


def test_every_bad_file_is_listed_and_nothing_is_written(run, tmp_path, sources):
    sources["u0"].write_bytes(sources["u0"].read_bytes()[:9000])
    write_data(tmp_path, sources | {"u3": "echo no tape >&2; exit 7 |"})
    for source in (tmp_path, f"scp:{tmp_path}/wav.scp"):
        message = run.fails("compute-vad", source, f"ark:{tmp_path}/vad.ark")
        assert all(text in message for text in ("take 0.wav", "truncated", "key u3", "status 7", "no tape"))
        assert not (tmp_path / "vad.ark").exists()


def test_kaldis_rule_on_a_worked_example(run, tmp_path):
    (tmp_path / "feats").write_text("a [\n 20 0\n 20 0\n 0 0\n 20 0\n 0 0\n 0 0 ]\n")
    for context, expected in [(0, [1, 1, 0, 1, 0, 0]), (1, [1, 1, 1, 0, 0, 0])]:
        run("compute-vad-from-feats", f"--vad-frames-context={context}", f"ark:{tmp_path}/feats", f"ark:{tmp_path}/v")
        assert dict(read_table(f"ark:{tmp_path}/v"))["a"].tolist() == expected


@pytest.mark.skipif(not shutil.which("compute-vad"), reason="needs Kaldi")
@pytest.mark.parametrize("options", [[], ["--vad-energy-threshold=5.5", "--vad-frames-context=2"]])
def test_agrees_with_kaldis_compute_vad(run, tmp_path, options):
    feats = f"ark:{tmp_path}/feats"
    with TableWriter(feats) as writer:
        writer.write("a", np.random.default_rng(0).normal(12, 4, (2000, 3)).astype(np.float32))
    subprocess.run(["compute-vad", *options, feats, f"ark:{tmp_path}/kaldi"], check=True)
    run("compute-vad-from-feats", *options, feats, f"ark:{tmp_path}/ours")
    assert (tmp_path / "ours").read_bytes() == (tmp_path / "kaldi").read_bytes()


@pytest.mark.slow
def test_an_hour_of_48_khz_stereo_fits_in_a_gigabyte(tmp_path, talk):
    minute = np.repeat(np.stack([talk(60, 1)[0], talk(60, 2)[0]], axis=1), 6, axis=0).astype(np.int16)
    with soundfile.SoundFile(tmp_path / "hour.wav", "w", 48000, 2) as file:
        for _ in range(60):
            file.write(minute)
    write_data(tmp_path, {"hour": tmp_path / "hour.wav"})
    script = """if True:
        import sys
        from sre.bin.compute_vad import main
        for vad in ("energy", "amr1", "amr2", "subtraction"):
            main([f"--vad={vad}", "--default-channel=interview", sys.argv[1], "ark:/dev/null"])
        print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
    """
    kilobytes = int(subprocess.run([sys.executable, "-c", script, tmp_path], check=True, stdout=subprocess.PIPE).stdout)
    (tmp_path / "hour.wav").unlink()
    assert kilobytes < 1e6
