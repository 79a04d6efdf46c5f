import pytest
from hypothesis import given
from hypothesis import strategies as st

from sre.data.selection import contiguous
from sre.io.datadir import Utterance, read_data_dir, write_data_dir

SECONDS = {"a1": 60, "b1": 10, "b2": 20, "c1": 25, "c2": 5}


@pytest.fixture
def data(tmp_path):
    utterances = [Utterance(key, key[0], f"r{key[0]}", f"{key[0]}.wav", end=end) for key, end in SECONDS.items()]
    write_data_dir(tmp_path / "data", utterances)
    (tmp_path / "data/feats.scp").write_text("".join(f"{key} x.ark:{end}\n" for key, end in SECONDS.items()))
    return tmp_path / "data"


def keys(directory):
    listed = [utterance.key for utterance in read_data_dir(directory)]
    assert (directory / "feats.scp").read_text().split()[::2] == listed
    return " ".join(listed)


def test_fix(run, data):
    broken = "c2 x\r\nb1 x\r\nb1 x\r\nz x"
    (data / "feats.scp").write_text(broken)
    assert "duplicate key b1" in run.fails("validate-data-dir", data)
    run("fix-data-dir", data)
    run("fix-data-dir", data)
    run("validate-data-dir", "--no-feats", "--no-text", data)
    assert keys(data) == "b1 c2" and (data / "wav.scp").read_text() == "rb b.wav\nrc c.wav\n"
    assert (data / ".backup/feats.scp").read_bytes() == broken.encode()


@pytest.mark.parametrize(("text", "expected"), [("a1 x\na1 y", "line 2: duplicate"), ("z x", "nothing was changed")])
def test_fix_does_not_guess(run, data, text, expected):
    (data / "feats.scp").write_text(text)
    assert expected in run.fails("fix-data-dir", data)
    assert "feats.scp" in run.fails("validate-data-dir", data)


@pytest.mark.parametrize(
    ("option", "count", "expected"),
    [("--first", 2, "a1 b1"), ("--last", 1, "c2"), ("--shortest", 2, "b1 c2"), ("--per-spk", 1, "a1 b1 c1")],
)
def test_subset(run, data, tmp_path, option, count, expected):
    run("subset-data-dir", option, data, count, tmp_path / "out")
    assert keys(tmp_path / "out") == expected


def test_subset_by_list(run, data, tmp_path):
    (tmp_path / "list").write_text("b\n")
    run("subset-data-dir", "--spk-list", tmp_path / "list", data, tmp_path / "out")
    assert keys(tmp_path / "out") == "b1 b2"
    assert "are not in" in run.fails("subset-data-dir", "--utt-list", tmp_path / "list", data, tmp_path / "out")
    assert "both read and written" in run.fails("subset-data-dir", data, 1, data)


def test_copy_and_combine(run, data, tmp_path):
    run("copy-data-dir", "--utt-prefix=x", "--spk-prefix=x", data, tmp_path / "copy")
    run("combine-data", tmp_path / "both", data, tmp_path / "copy")
    assert keys(tmp_path / "both") == "a1 b1 b2 c1 c2 xa1 xb1 xb2 xc1 xc2"
    write_data_dir(tmp_path / "whole", [Utterance("d", "d", "d", "d.wav")])
    assert "Leaving out feats.scp" in run("combine-data", tmp_path / "both", data, tmp_path / "whole").err
    assert read_data_dir(tmp_path / "both")[-1:] == read_data_dir(tmp_path / "whole")
    run("copy-data-dir", "--spk-prefix=x", data, tmp_path / "copy")
    assert "key a1" in run.fails("combine-data", tmp_path / "both", data, tmp_path / "copy")


def test_split_balances_duration_and_allows_more_parts_than_speakers(run, data):
    run("split-data", data, 2)
    assert [keys(data / "split2" / part) for part in "12"] == ["a1", "b1 b2 c1 c2"]
    run("split-data", data, 4)
    assert keys(data / "split4/4") == ""


@given(st.lists(st.lists(st.just("key"), min_size=1, max_size=9)), st.integers(1, 6))
def test_contiguous_parts_keep_everything_and_are_not_needlessly_empty(groups, count):
    parts = contiguous(groups, count)
    assert sum(map(len, parts)) == sum(map(len, groups))
    assert sum(map(bool, parts)) == min(count, len(groups))


def test_kaldis_names(shell, data):
    utt2spk, spk2utt = (data / "utt2spk").read_text(), (data / "spk2utt").read_text()
    assert shell("utils/utt2spk_to_spk2utt.pl", input=utt2spk).stdout == spk2utt
    assert shell("utils/spk2utt_to_utt2spk.pl", data / "spk2utt").stdout == utt2spk
    assert shell("utils/filter_scp.pl", "--exclude", "-f", 2, "-", data / "utt2spk", input="b\nc").stdout == "a1 a\n"
    assert shell("utils/split_scp.pl", "-j", 2, 1, data / "utt2spk").stdout == "c1 c\nc2 c\n"


@pytest.mark.parametrize("name", ["utt2channel", "spk2gender", "reco2file_and_channel"])
def test_an_optional_list_that_leaves_ids_out_is_pointed_out(run, data, name):
    (data / name).touch()
    assert f"{name} lacks" in run("validate-data-dir", data).err
