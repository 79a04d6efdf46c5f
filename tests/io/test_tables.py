import contextlib
import os
import pickle
import struct
import threading

import kaldi_native_io as kaldi
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from sre.errors import InputError
from sre.io.fingerprints import check_fingerprint, table_fingerprint
from sre.io.specifiers import parse_rspecifier, parse_wspecifier, split_range
from sre.io.tables import Part, TableWriter, open_table, read_table

RANDOM = np.random.default_rng(0)
TABLE = {key: RANDOM.standard_normal((rows, 5)).astype("f4") for key, rows in [("a", 12), ("b", 3), ("c", 40)]}


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(wspecifier, table=TABLE, **options):
    with TableWriter(wspecifier, **options) as writer:
        for key, array in table.items():
            writer.write(key, array)


def assert_same(found, expected, atol=0):
    found = dict(found)
    assert list(found) == list(expected)
    for key, array in expected.items():
        np.testing.assert_allclose(found[key], array, atol=atol, rtol=0, strict=True)


def kaldi_reads(rspecifier):
    with kaldi.SequentialFloatMatrixReader(rspecifier) as reader:
        return {key: np.array(matrix) for key, matrix in reader}


@pytest.mark.parametrize("flags", ["ark,scp", "ark,t,scp", "ark,scp,f"])
def test_kaldi_reads_ours_and_we_read_kaldis(flags):
    write(f"{flags}:ours.ark,ours.scp")
    assert_same(kaldi_reads("scp:ours.scp"), TABLE)
    with kaldi.FloatMatrixWriter(f"{flags}:theirs.ark,theirs.scp") as writer:
        for key, matrix in TABLE.items():
            writer.write(key, matrix)
    for rspecifier in ["ark:theirs.ark", "scp,s,cs:theirs.scp", "ark,bg, o:cat theirs.ark |"]:
        assert_same(read_table(rspecifier), kaldi_reads("ark:theirs.ark"))
        assert_same(open_table(rspecifier), kaldi_reads("ark:theirs.ark"))


@pytest.mark.parametrize("method", ["kSpeechFeature", "kTwoByteAuto", "kOneByteAuto"])
def test_compressed_matrices_read_as_in_kaldi(method):
    with kaldi.CompressedMatrixWriter("ark:c.ark") as writer:
        for key, matrix in TABLE.items():
            writer.write(key, matrix, getattr(kaldi.CompressionMethod, method))
    assert_same(read_table("ark:c.ark"), kaldi_reads("ark:c.ark"), atol=2e-6)


def test_kaldi_reads_our_compressed_and_empty_matrices(run):
    write("ark:plain.ark", TABLE | {"silent": np.zeros((0, 5), "f4")})
    run("copy-feats", "--compress", "ark:plain.ark", "ark:small.ark")
    assert_same(kaldi_reads("ark:small.ark"), TABLE | {"silent": np.zeros((0, 0), "f4")}, atol=0.05)


@given(st.integers(9, 200), st.integers(1, 9), st.sampled_from([0, 1e-3, 1, 300]), st.sampled_from([0, -20]))
def test_compression_is_as_faithful_as_kaldis(rows, columns, spread, offset):
    matrix = (offset + spread * np.random.default_rng(rows).standard_normal((rows, columns)) ** 3).astype("f4")
    matrix[:, 0] = matrix[:, 0].round()
    write("ark:ours.ark", {"a": matrix}, compress=True)
    with kaldi.CompressedMatrixWriter("ark:theirs.ark") as writer:
        writer.write("a", matrix, kaldi.CompressionMethod.kSpeechFeature)
    ours, theirs = (kaldi_reads(f"ark:{name}.ark")["a"] for name in ("ours", "theirs"))
    rounding = 1e-6 * max(1, np.abs(matrix).max())
    assert os.path.getsize("ours.ark") == os.path.getsize("theirs.ark")
    assert (np.abs(ours - matrix) <= np.abs(theirs - matrix) + 2 * np.ptp(matrix) / 65535 + rounding).all()
    assert_same(read_table("ark:ours.ark"), {"a": ours}, atol=rounding)


def test_an_index_may_move_between_archives_files_and_commands(tmp_path):
    write("ark,scp:one.ark,one.scp")
    write("ark,scp:two.ark,two.scp", {key: -matrix for key, matrix in TABLE.items()})
    one, two = (dict(map(str.split, (tmp_path / f"{name}.scp").read_text().splitlines())) for name in ("one", "two"))
    entries = [one["c"], one["a"], two["a"], "tail -c +3 one.ark |", two["c"], one["b"]]
    (tmp_path / "mixed.scp").write_text("".join(f"k{number} {entry}\n" for number, entry in enumerate(entries)))
    expected = [TABLE["c"], TABLE["a"], -TABLE["a"], TABLE["a"], -TABLE["c"], TABLE["b"]]
    assert_same(read_table("scp:mixed.scp"), {f"k{number}": matrix for number, matrix in enumerate(expected)})


def test_text_vectors_as_kaldi_writes_them(tmp_path):
    (tmp_path / "v").write_bytes(b"\xef\xbb\xbfa  [ 0 0.5 1.5 ]\r\n\r\nb\t[ 1e-05 2 ]\nc [ 0 1 1 ]")
    expected = {"a": [0, 0.5, 1.5], "b": [1e-5, 2], "c": [0, 1, 1]}
    assert_same(read_table("ark:v"), {key: np.array(value, "f4") for key, value in expected.items()})


@pytest.mark.parametrize("span", ["[2:5]", "[0:11,1:3]", "[:,4:4]", "[10:13]"])
def test_ranges_agree_with_kaldi(tmp_path, span):
    write("ark:t.ark")
    (tmp_path / "r.scp").write_text(f"a t.ark:2{span}\n")
    assert_same(read_table("scp:r.scp"), kaldi_reads("scp:r.scp"))


@pytest.mark.parametrize("span", ["[2:99]", "[12:13]", "[3:1]", "[0:1,0:5]", "[x]"])
def test_impossible_ranges_are_errors(tmp_path, span):
    write("ark:t.ark")
    (tmp_path / "r.scp").write_text(f"a t.ark:2{span}\n")
    with pytest.raises(InputError, match=r"r\.scp, key a.*range"):
        list(read_table("scp:r.scp"))


def test_permissive_scp_goes_on_after_a_bad_entry(tmp_path):
    write("ark,scp:t.ark,t.scp")
    first, _, last = (tmp_path / "t.scp").read_text().splitlines()
    (tmp_path / "t.scp").write_text(f"{first}\nb gone.ark:7\n{last}\n")
    assert [key for key, _ in read_table("scp,p:t.scp")] == list(open_table("scp,p:t.scp")) == ["a", "c"]
    with pytest.raises(InputError, match=r"key b.*gone\.ark"):
        list(read_table("scp:t.scp"))


@pytest.mark.parametrize("rspecifier", ["ark:t.ark", "scp:t.scp"])
def test_parts_and_keys(rspecifier):
    write("ark,scp:t.ark,t.scp")
    assert [[key for key, _ in read_table(rspecifier, Part(k, 2))] for k in (1, 2)] == [["a", "c"], ["b"]]
    with pytest.raises(InputError, match="lacks 2 of the keys needed: x, y"):
        list(read_table(rspecifier, keys=["a", "x", "y"]))


def test_writing_to_the_files_that_an_scp_names(tmp_path):
    (tmp_path / "to.scp").write_text("a a.mat\nb b.mat\nc c c.mat\n")
    write("scp:to.scp")
    assert_same(read_table("scp:to.scp"), TABLE)


def test_a_failing_or_silent_pipe_is_an_error(run):
    write("ark:t.ark")
    message = run.fails("copy-feats", "ark:cat t.ark; echo no luck >&2; exit 3 |", "ark,scp:o.ark,o.scp")
    assert "status 3" in message and message.strip().endswith("no luck")
    assert "status 1" in run.fails("copy-feats", "ark:false | cat |", "ark:o.ark")
    assert "wrote nothing" in run.fails("copy-feats", "scp:true |", "ark:o.ark")
    assert "status 4" in run.fails("copy-feats", "ark:t.ark", "ark:| cat >/dev/null; exit 4")
    assert os.listdir() == ["t.ark"]


def test_a_slow_output_pipe_is_complete_on_return():
    write("ark:| sleep 0.3; cat > f")
    assert_same(read_table("ark:f"), TABLE)


def test_devices_fifos_and_links_are_written_through(tmp_path):
    write("ark:/dev/null", fingerprint="x")
    os.symlink("real.ark", "link.ark")
    write("ark:link.ark")
    os.mkfifo("fifo")
    received = []
    reader = threading.Thread(target=lambda: received.append((tmp_path / "fifo").read_bytes()))
    reader.start()
    write("ark:fifo")
    reader.join()
    assert received == [(tmp_path / "real.ark").read_bytes()]
    assert os.path.islink("link.ark") and (tmp_path / "fifo").is_fifo() and not os.path.isfile("/dev/null")


def test_a_full_disk_is_named(run):
    write("ark:t.ark")
    assert "/dev/full: the disk is full" in run.fails("copy-feats", "ark:t.ark", "ark:/dev/full")


def test_a_failed_write_leaves_the_earlier_table():
    write("ark,scp:t.ark,t.scp")
    with pytest.raises(InputError, match="not finite"):
        write("ark,scp:t.ark,t.scp", {"a": np.ones(2), "b": np.array([np.nan])})
    assert_same(read_table("scp:t.scp"), TABLE)
    assert sorted(os.listdir()) == ["t.ark", "t.scp"]


class Trap:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"k PKL" + pickle.dumps(Trap()), "not a matrix or vector"),
        (b"k \0BPKL" + pickle.dumps(Trap()), "not a float matrix"),
        (b"k \0BFM \4" + struct.pack("<i", 2**30) + b"\4" + struct.pack("<i", 2**30), "the limit is"),
        (b"k \0BFV \4" + struct.pack("<i", 2**28), "cut short"),
        (b"k [ 1 ]\nk [ 2 ]\n", "duplicate key"),
        (b"k [ 1 nan ]\n", "NaN"),
        (b"k [\n 1 2\n 3 ]\n", "bad text matrix"),
    ],
)
def test_bad_records_name_the_file_and_the_key(tmp_path, run, content, cause):
    (tmp_path / "bad.ark").write_bytes(content)
    message = run.fails("copy-feats", "ark:bad.ark", "ark:o.ark")
    assert message.startswith("bad.ark, key k") and cause in message
    assert os.listdir() == ["bad.ark"]


@pytest.mark.parametrize("options", [("ark", False), ("ark,t", False), ("ark", True)])
def test_every_cut_inside_a_record_is_an_error(tmp_path, options):
    write(f"{options[0]}:t.ark", {"key": TABLE["a"]}, compress=options[1])
    whole = (tmp_path / "t.ark").read_bytes()
    for length in range(1, len(whole.rstrip(b"\n"))):
        (tmp_path / "cut.ark").write_bytes(whole[:length])
        with pytest.raises(InputError, match=r"cut\.ark"):
            list(read_table("ark:cut.ark"))


@given(st.integers(0, 60), st.integers(0, 255), st.booleans())
def test_an_altered_archive_never_crashes(tmp_path, position, byte, compress):
    write("ark:t.ark", compress=compress)
    content = bytearray((tmp_path / "t.ark").read_bytes())
    content[position] = byte
    (tmp_path / "t.ark").write_bytes(content)
    with contextlib.suppress(InputError):
        assert all(np.isfinite(array).all() for _, array in read_table("ark:t.ark"))


@given(
    arrays("f4", array_shapes(max_dims=2), elements=st.floats(allow_nan=False, allow_infinity=False, width=32)),
    st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1),
    st.sampled_from(["ark,scp", "ark,scp,t"]),
)
def test_a_round_trip_is_exact(array, key, flags):
    write(f"{flags}:a, b.ark,t.scp", {key: array})
    assert_same(read_table("scp:t.scp"), {key: array})
    assert_same(read_table("ark:a, b.ark"), {key: array})


@given(st.permutations(["s", "cs", "p", "scp"]), st.text())
def test_specifiers_keep_their_name(flags, name):
    specifier = parse_rspecifier(f"{', '.join(flags)}:{name}")
    assert (specifier.name, specifier.is_scp, specifier.permissive) == (name, True, True)


@given(st.lists(st.sampled_from(["ark", "scp", ",", ":", "t", "[", "]", "3", "|", " ", "x.ark"])).map("".join))
def test_any_specifier_parses_or_is_refused(text):
    for parse in (parse_rspecifier, parse_wspecifier, split_range):
        with contextlib.suppress(InputError):
            assert parse(text)


def test_fingerprints_follow_copies_and_filters_but_not_overwrites(tmp_path, run, monkeypatch):
    write("ark,scp:t.ark,t.scp", fingerprint="first")
    (tmp_path / "part.scp").write_text((tmp_path / "t.scp").read_text().splitlines()[1])
    run("copy-feats", "scp:part.scp", "ark:copy.ark")
    assert table_fingerprint("ark:copy.ark") == "first"
    with pytest.raises(InputError, match="another front end"):
        check_fingerprint("scp:part.scp", table_fingerprint("scp:part.scp"), "second", "model")
    (tmp_path / "copy.ark").write_text("x [ 1 ]\n")
    assert table_fingerprint("ark:copy.ark") == ""
    monkeypatch.setenv("SRE_REQUIRE_FINGERPRINTS", "1")
    with pytest.raises(InputError, match="no fingerprint"):
        table_fingerprint("ark:copy.ark")
