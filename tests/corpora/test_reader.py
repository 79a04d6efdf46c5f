"""Stretches of files in a CSV file, and single Kaldi data directories."""

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from sounds import demo_voice

from sre.corpora.catalogue import read_catalogue, write_catalogue
from sre.corpora.reader import read_recordings
from sre.corpora.times import decimal_marks, parse_time
from sre.errors import InputError
from sre.io.audio import probe_seconds
from sre.io.datadir import read_data_dir

SETS = ("train", "dev_enroll", "dev_test", "eval_enroll", "eval_test")


@pytest.fixture
def listing(tmp_path):
    def write(*rows, header="path;speaker;start;end"):
        (tmp_path / "list.csv").write_text("\n".join([header, *rows]))
        return tmp_path / "list.csv"

    return write


@pytest.mark.parametrize(
    ("cells", "times"),
    [
        ("1.5;75.25", (1.5, 75.25)),
        ("1,5;75,250", (1.5, 75.25)),
        ("1.500;75.250", (1.5, 75.25)),
        ("0:01.5;1:15,25", (1.5, 75.25)),
        ("90:00;1:30:01", (5400, 5401)),
        ("1.5 s;2e1sec", (1.5, 20)),
        ("1,200.5;1 300", (1200.5, 1300)),
        ("1.200,5;1300", (1200.5, 1300)),
        (";20", (0, 20)),
        ("20;", (20, None)),
        ("NA;-1", (0, None)),
    ],
)
def test_times_as_people_type_them(listing, cells, times):
    (entry,) = read_catalogue(listing(f"a.wav;ann;{cells}", header="File;Speaker;Start time (s);End [mm:ss]"))
    assert (entry.start, entry.end) == times
    write_catalogue(listing(), [entry])
    assert read_catalogue(entry.path.parent / "list.csv") == [entry]


@given(st.integers(0, 6 * 3600 * 1000), st.sampled_from(".,"))
def test_every_spelling_of_a_time_agrees(milliseconds, mark):
    seconds, fraction = milliseconds // 1000, f"{mark}{milliseconds % 1000:03}"
    spellings = [
        seconds,
        f"{seconds // 60}:{seconds % 60:02}",
        f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}",
    ]
    cells = [f"{spelling}{fraction}" for spelling in spellings]
    assert {parse_time(cell, decimal_marks(cells)) for cell in cells} == {milliseconds / 1000}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["a.wav;ann;0;1,250"], "line 2: the end '1,250' is ambiguous; write 1250 or 1.2500"),
        (["a.wav;ann;0,5;1.250"], "line 2: the end '1.250' is ambiguous"),
        (["a.wav;ann;1:75;"], "the start '1:75' is not a time"),
        (["a.wav;ann;-3;5"], "the start '-3' is not a time"),
        (["a.wav;ann;0;inf"], "the end 'inf' is not a time"),
        (["a.wav;ann;9;4"], "the end '4' is not after the start '9'"),
        (["a.wav;ann;1;4", "a.wav;bob;1.0;0:04"], "line 3: .* already on line 2"),
        (["a.wav;ann;1;4", "a.wav;bob;;"], "line 3: .* already on line 2"),
        (["a.wav;ann;;", "a.wav;bob;1;4"], "line 3: .* already on line 2"),
    ],
)
def test_bad_times_name_their_line(listing, rows, message):
    with pytest.raises(InputError, match=message):
        read_catalogue(listing(*rows))


@pytest.mark.parametrize("columns", ["start_ms;end_ms", "start;duration"])
def test_times_in_another_form_are_not_ignored(listing, columns):
    with pytest.raises(InputError, match=r"line 1: .* in seconds"):
        read_catalogue(listing("a.wav;ann;1;4", header=f"path;speaker;{columns}"))


def test_rows_past_the_end_are_listed_or_skipped_and_a_little_is_clipped(listing, sound, tmp_path):
    sound(tmp_path / "a.wav", 8)
    path = listing("a.wav;ann;0;2", "a.wav;ann;2;8.9", "a.wav;ann;7;", "a.wav;bob;3;1:30:00", "a.wav;bob;8;")
    with pytest.raises(InputError, match=r"(?s)2 stretch.*line 5: .*lasts 8.00 s, but the end is at 5400.*line 6"):
        read_recordings(path, tmp_path / "work")
    recordings, notices = read_recordings(path, tmp_path / "work", skip_bad_audio=True)
    assert [(r.utterance.start, r.utterance.end, r.seconds) for r in recordings] == [(0, 2, 2), (2, 8, 6), (7, 8, 1)]
    assert len({r.session for r in recordings}) == 1 and len({r.utterance.key for r in recordings}) == 3
    assert "2 stretch(es)" in notices[0]


def test_a_files_rows_share_its_session_unless_told_otherwise(listing, sound, tmp_path):
    sound(tmp_path / "a.wav")
    header = "path;speaker;start;end;session"
    recordings, notices = read_recordings(listing("a.wav;ann;0;2;x", "a.wav;ann;2;4;", header=header), tmp_path)
    assert [r.session for r in recordings] == ["x", "x"] and not notices
    _, notices = read_recordings(listing("a.wav;ann;0;2;x", "a.wav;ann;2;4;y", header=header), tmp_path)
    assert "several sessions of one speaker (a.wav)" in notices[0]


def test_each_turn_of_a_call_gets_its_side_and_is_simulated_alone(listing, run, tmp_path):
    ann, bob = demo_voice(0) / 32768, demo_voice(1) / 32768
    soundfile.write(tmp_path / "call.wav", np.r_[np.c_[ann, 0 * ann], np.c_[0 * bob, bob]], 8000)
    path = listing(f"call.wav;ann;;{len(ann) / 8000}", f"call.wav;bob;{len(ann) / 8000};")
    recordings, _ = read_recordings(path, tmp_path / "work")
    assert [(r.utterance.speaker, r.utterance.side) for r in recordings] == [("ann", 0), ("bob", 1)]
    run("simulate-channels", "--channels=telephone", path, tmp_path / "audio", tmp_path / "out.csv")
    for entry, recording in zip(read_catalogue(tmp_path / "out.csv"), recordings, strict=True):
        assert entry.is_whole and probe_seconds(entry.path) == pytest.approx(recording.seconds, abs=0.05)


def test_unlabelled_files_are_speakers_of_their_own(listing, sound, tmp_path):
    for name in "ab":
        sound(tmp_path / "loose" / f"{name}.wav")
    for source in tmp_path / "loose", listing("loose/a.wav", "loose/b.wav", header="path"):
        recordings, _ = read_recordings(source, tmp_path / "work", labelled=False)
        assert len({r.utterance.speaker for r in recordings}) == 2
        with pytest.raises(InputError):
            read_recordings(source, tmp_path / "work")


@pytest.fixture
def kaldi(tmp_path, sound):
    """Ten speakers, each with a file and a command, and three segments of either."""
    lists = {
        name: [] for name in ("wav.scp", "segments", "utt2spk", "spk2gender", "utt2channel", "reco2file_and_channel")
    }
    for n in range(10):
        lists["spk2gender"].append(f"s{n} {'mf'[n % 2]}")
        for name, form, side, channel in ("x", "{}", "A", "landline"), ("y", "cat {} |", "B", "cellular"):
            recording = f"{name}{n}"
            sound(tmp_path / f"s5/audio/{recording}.wav", 9 + n / 10, sides=2)
            lists["wav.scp"].append(f"{recording} {form.format(f'audio/{recording}.wav')}")
            lists["reco2file_and_channel"].append(f"{recording} {recording} {side}")
            for start, end in (0, 3), (3, 6), (6, -1):
                key = f"s{n}-{recording}-{start}"
                lists["segments"].append(f"{key} {recording} {start} {end}")
                lists["utt2spk"].append(f"{key} s{n}")
                lists["utt2channel"].append(f"{key} {channel}")
    (path := tmp_path / "s5/data/all").mkdir(parents=True)
    for name, lines in lists.items():
        (path / name).write_text("\n".join(lines))
    return path


def test_a_data_directory_is_split_with_its_recordings_whole(kaldi, script, run, tmp_path, times):
    before = times(tmp_path / "s5")
    script("folder", "--corpus-dir", "data/all", tmp_path / "out", SRE_CALLER_DIR=str(tmp_path / "s5"))
    sets = {name: read_data_dir(tmp_path / "out" / name) for name in SETS}
    assert [len({u.recording for u in sets[name]}) for name in SETS] == [8, 3, 3, 3, 3]
    found = [u for utterances in sets.values() for u in utterances]
    assert len(found) == 60 and len({u.recording for u in found}) == 20
    for u in found:
        number = int(u.recording[1:])
        assert (u.side, u.channel) == {"x": (0, "landline"), "y": (1, "cellular")}[u.recording[0]]
        assert u.gender == "mf"[number % 2] and u.end == pytest.approx({0: 3, 3: 6, 6: 9 + number / 10}[u.start])
    run("validate-data-dir", "--check-audio", tmp_path / "out/train")
    run("prepare-data", tmp_path / "out", tmp_path / "clean")
    notices = (tmp_path / "clean/notices").read_text()
    assert "train has only 4" in notices and notices.count("only 3 speaker") == 2 and "both" not in notices
    assert times(tmp_path / "s5") == before


def test_relative_paths_are_found_from_elsewhere_and_a_command_runs_again_only_for_new_audio(
    kaldi, sound, tmp_path, monkeypatch
):
    scp, runs = kaldi / "wav.scp", tmp_path / "runs"
    scp.write_text(scp.read_text().replace("cat ", "echo >>$RUNS; cat "))
    monkeypatch.setenv("RUNS", str(runs))
    first, _ = read_recordings(scp, tmp_path / "work", relative_to=tmp_path)
    assert first[0].utterance.source == str(tmp_path / "s5/audio/x0.wav") and len(runs.read_text()) == 10
    sound(tmp_path / "s5/audio/y0.wav", 20)
    second, _ = read_recordings(kaldi, tmp_path / "work", relative_to=tmp_path)
    assert [r.seconds for r in second if r not in first] == [14] and len(runs.read_text()) == 11


def test_all_faults_of_a_data_directory_come_in_one_error(kaldi, run, sound, tmp_path):
    (tmp_path / "s5/audio/x1.wav").unlink()
    (tmp_path / "s5/audio/y2.wav").unlink()
    sound(tmp_path / "s5/audio/y3.wav", 5.5)
    message = run.fails("prepare-corpus", kaldi, tmp_path / "out")
    assert "2 file(s)" in message and "x1.wav" in message and "y2.wav" in message
    assert "1 stretch(es)" in message and "key s3-y3-6" in message and "--skip-bad-audio=true" in message
    (kaldi.parent / "train").symlink_to(kaldi)
    assert "holds data directories" in run.fails("prepare-corpus", kaldi.parent, tmp_path / "out")
    (kaldi / "utt2augment").write_text("s0-x0-0 speed=0.9")
    assert "give the original" in run.fails("prepare-corpus", kaldi, tmp_path / "out")
