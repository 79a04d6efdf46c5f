import pytest
from hypothesis import given
from hypothesis import strategies as st

from sre.errors import InputError
from sre.io import lists

WORDS = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1)


@given(
    st.dictionaries(WORDS, WORDS), st.sampled_from(["\n", "\r\n", "\r", " \n\n"]), st.sampled_from([" ", "\t", "  "])
)
def test_a_list_reads_the_same_however_it_was_saved(tmp_path, values, newline, gap):
    lists.write_map(tmp_path / "clean", values)
    (tmp_path / "saved").write_bytes(newline.join(gap.join(pair) for pair in values.items()).encode("utf-8-sig"))
    assert lists.read_map(tmp_path / "clean") == lists.read_map(f"ark:{tmp_path}/saved") == values


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a 1\n\na 2\n", "line 3: duplicate key a"),
        (b"a 1 x\n", "line 1: expected a key and a value, found 3"),
        (b"a 1\nJos\xe9 2\n", "line 2: not UTF-8"),
        ("a 1\n".encode("utf-16"), "line 1: not UTF-8"),
        (b"a " + b"x" * (lists.MAX_LINE_CHARACTERS + 1), "line 1: longer than the limit"),
    ],
    ids=range(5),
)
def test_errors_name_the_line(tmp_path, content, message):
    (tmp_path / "utt2spk").write_bytes(content)
    with pytest.raises(InputError, match=f"utt2spk, {message}"):
        lists.read_map(tmp_path / "utt2spk")


@given(st.lists(st.sampled_from(["a", "é b", "", " ", "\ufeffc d"]), max_size=30), st.integers(1, 9))
def test_lines_keep_their_numbers_across_blocks(tmp_path, monkeypatch, lines, block):
    monkeypatch.setattr(lists, "_BLOCK_CHARACTERS", block)
    (tmp_path / "list").write_bytes("\r\n".join(lines).encode())
    expected = [(number, line.strip("\ufeff")) for number, line in enumerate(lines, 1) if line.strip()]
    assert list(lists.read_lines(tmp_path / "list")) == expected


@pytest.mark.parametrize("text", ["nan", "inf", "-1", "1,5"])
def test_a_length_is_a_finite_number_that_is_not_negative(tmp_path, text):
    (tmp_path / "utt2dur").write_text(f"a 1e1\nb {text}\n")
    with pytest.raises(InputError, match=f"utt2dur, key b: '{text}' is not a length"):
        lists.read_lengths(tmp_path / "utt2dur")
