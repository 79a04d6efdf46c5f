import numpy as np
import pytest
from numpy.testing import assert_array_equal

from sre.io.fingerprints import table_fingerprint
from sre.io.lists import read_map
from sre.io.tables import read_table

FEATS = {"a": np.arange(42).reshape(21, 2), "b": np.arange(20).reshape(10, 2), "silent": np.empty((0, 0))}


@pytest.fixture
def partition(run, table, tmp_path):
    def call(*options, feats=FEATS):
        (tmp_path / "utt2spk").write_text("a ann\nb bob\nsilent bob\n")
        out = f"ark:{tmp_path}/out.ark"
        run("partition-feats", *options, table("in.ark", feats, "mark"), tmp_path / "utt2spk", out, tmp_path / "owners")
        pieces, owners = dict(read_table(out)), read_map(tmp_path / "owners")
        assert owners == {key: "ann" if key[0] == "a" else "bob" for key in pieces}
        assert table_fingerprint(out) == "mark"
        return pieces

    return call


def test_each_shuffle_deals_out_every_frame_once(partition):
    pieces = partition("--num-parts=2", "--repeats=2")
    assert len(pieces) == 2 * 5 + 1
    assert_array_equal(pieces["a"], FEATS["a"])
    for first, second in [(1, 2), (3, 4)]:
        assert_array_equal(np.sort(np.vstack([pieces[f"a-part{first}"], pieces[f"a-part{second}"]]), 0), FEATS["a"])
    assert not np.array_equal(pieces["a-part1"], pieces["a-part3"])


def test_pieces_do_not_depend_on_the_order_of_the_table(partition):
    forward, backward = partition(), partition(feats=dict(reversed(FEATS.items())))
    for key in forward:
        assert_array_equal(forward[key], backward[key])


def test_contiguous_pieces_have_about_the_length_asked_for(partition):
    pieces = partition("--method=contiguous", "--piece-frames=8", "--keep-whole=false")
    assert list(pieces) == ["a-part1", "a-part2", "a-part3", "b-part1"]
    assert_array_equal(pieces["a-part2"], FEATS["a"][7:14])
