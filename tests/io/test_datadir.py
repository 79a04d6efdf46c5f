import pytest
from hypothesis import given
from hypothesis import strategies as st

from sre.errors import InputError
from sre.io.datadir import Utterance, read_data_dir, write_data_dir


@st.composite
def utterances(draw):
    chosen = []
    for key in draw(st.sets(st.text("aé-$'=", min_size=1, max_size=3), max_size=5)):
        recording, speaker = draw(st.sampled_from([key, "r"])), draw(st.sampled_from(["m", "f", "x"]))
        choices = [[0.0, 0.1], [None, 7 / 3], [0, 1], ["", "tel", "mic"], [speaker.strip("x")], ["", "noise 3"]]
        rest = [draw(st.sampled_from(values)) for values in choices]
        chosen.append(Utterance(key, speaker, recording, f"cat  '{recording} 2.wav' |", *rest))
    return chosen


@given(utterances(), utterances())
def test_a_round_trip_is_exact_whatever_was_there_before(tmp_path, before, after):
    write_data_dir(tmp_path, before)
    write_data_dir(tmp_path, after)
    assert read_data_dir(tmp_path) == sorted(after, key=lambda utterance: utterance.key)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("utt2spk", "a s x", "line 1"),
        ("utt2spk", "a s\na t", "duplicate key a"),
        ("utt2spk", "a s\nb s", r"not in wav.scp \(b\)"),
        ("wav.scp", "a a.wav\nb b.wav", r"not in utt2spk \(b\)"),
        ("spk2utt", "t a", "disagrees with utt2spk"),
        ("spk2gender", "s x", "unknown value 'x'"),
        ("utt2channel", "a radio", "unknown value 'radio'"),
        ("reco2file_and_channel", "a a C", "cannot read"),
        ("segments", "a a 0,5 1,5", "line 1: cannot read"),
        ("segments", "a a 2 1", "start < end"),
        ("segments", "a a 0 nan", "start < end"),
        ("segments", "a r 0 1", r"not in wav.scp \(r\)"),
    ],
)
def test_bad_lists(tmp_path, name, text, expected):
    write_data_dir(tmp_path, [Utterance("a", "s", "a", "a.wav")])
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}.*{expected}"):
        read_data_dir(tmp_path)
