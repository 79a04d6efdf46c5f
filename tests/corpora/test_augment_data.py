import pytest

from sre.io.audio import probe_seconds
from sre.io.datadir import Utterance, read_data_dir, write_data_dir
from sre.io.lists import read_map


@pytest.fixture
def data(tmp_path, sound):
    source = str(sound(tmp_path / "a.wav", 30))
    keys = [(f"s{speaker}-{take}", f"s{speaker}") for speaker in range(6) for take in range(2)]
    write_data_dir(tmp_path / "in", [Utterance(k, s, k, source, channel="mic", gender="f") for k, s in keys])
    return tmp_path / "in"


def test_copies_keep_their_speaker_and_speeds_make_new_ones(run, data, tmp_path):
    run("augment-data", "--copies=2", "--speeds=0.9,1.1", data, tmp_path / "out")
    made = {u.key: u for u in read_data_dir(tmp_path / "out")}
    assert len(made) == 5 * 12 and len({u.speaker for u in made.values()}) == 3 * 6
    assert not made["s0-0"].augment and made["s0-0-aug1"].augment != made["s0-0-aug2"].augment
    assert made["s0-0-aug1"].speaker == "s0" and made["sp0.9-s0-0"].augment.startswith("speed=0.9,")
    assert {(u.channel, u.gender) for u in made.values()} == {("mic", "f")}
    assert read_map(tmp_path / "out/utt2dur")["sp0.9-s0-0"] == "33.333"


def test_a_copy_does_not_depend_on_the_other_recordings(run, data, tmp_path):
    write_data_dir(tmp_path / "few", read_data_dir(data)[5:7])
    run("augment-data", data, tmp_path / "all_out")
    run("augment-data", tmp_path / "few", tmp_path / "few_out")
    assert set(read_data_dir(tmp_path / "few_out")) < set(read_data_dir(tmp_path / "all_out"))


def test_pieces_tile_the_recording(run, data, tmp_path):
    run("augment-data", "--piece-seconds=9", "--keep-originals=false", "--effects=noise", data, tmp_path / "out")
    pieces = [u for u in read_data_dir(tmp_path / "out") if u.recording == "s0-0"]
    assert [(u.start, u.end) for u in pieces] == [(0, 10), (10, 20), (20, probe_seconds(pieces[0].source))]
    assert len({u.augment for u in pieces}) == 3 and all(u.augment.startswith("noise,seed=") for u in pieces)


def test_a_limit_keeps_whole_speakers(run, data, tmp_path):
    run("augment-data", "--max-hours=0.051", "--keep-originals=false", data, tmp_path / "out")
    made = read_data_dir(tmp_path / "out")
    assert len(made) == 6 and len({u.speaker for u in made}) == 3


def test_commands_are_run_only_if_their_length_matters(run, tmp_path, sound):
    source = f"touch {tmp_path}/ran; cat {sound(tmp_path / 'a.wav', 30)} |"
    write_data_dir(tmp_path / "in", [Utterance("a", "a", "a", source)])
    run("augment-data", tmp_path / "in", tmp_path / "out")
    assert not (tmp_path / "ran").exists()
    run("augment-data", "--piece-seconds=15", tmp_path / "in", tmp_path / "out")
    assert len(read_data_dir(tmp_path / "out")) == 3


def test_bad_audio_stops_it_unless_skipped(run, data, tmp_path):
    (tmp_path / "a.wav").write_text("not audio")
    assert "a.wav" in run.fails("augment-data", data, tmp_path / "out")
    run("augment-data", "--skip-bad-audio", data, tmp_path / "out")
    assert read_data_dir(tmp_path / "out") == read_data_dir(data)


@pytest.mark.parametrize("option", ["--speeds=1", "--speeds=fast", "--effects=echo", "--copies=0", "--effects="])
def test_bad_options_are_named(run, data, tmp_path, option):
    assert option.split("=")[0] in run.fails("augment-data", option, data, tmp_path / "out")
