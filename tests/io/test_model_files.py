from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from sre.errors import InputError
from sre.io import models
from sre.io.models import fingerprint_of_model, load_model, save_model


@dataclass(frozen=True)
class Inner:
    kind: ClassVar[str] = "inner"
    values: np.ndarray


@dataclass(frozen=True)
class Outer:
    kind: ClassVar[str] = "outer"
    name: str
    scale: float
    parts: tuple[Inner | None, ...]


SAMPLE = Outer("x", 0.25, (Inner(np.arange(6.0).reshape(2, 3).T), None))


@given(
    st.text(),
    st.floats(allow_nan=False),
    arrays(st.sampled_from(["f4", "f8", "i1"]), array_shapes(min_side=0), elements=st.integers(-100, 100)),
)
def test_a_round_trip_is_exact(tmp_path, name, scale, values):
    fingerprint = save_model(tmp_path / "m", Outer(name, scale, (None, Inner(values.T))), "table")
    stored = load_model(tmp_path / "m", Inner, Outer)
    assert (stored.fingerprint, stored.built_on, stored.kind) == (fingerprint, "table", "outer")
    assert fingerprint_of_model(stored.model, "table") == fingerprint != fingerprint_of_model(stored.model, "other")
    assert (stored.model.name, stored.model.scale, stored.model.parts[0]) == (name, scale, None)
    np.testing.assert_array_equal(stored.model.parts[1].values, values.T, strict=True)


@pytest.mark.parametrize("code", ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "?"])
def test_the_safetensors_library_reads_what_we_write(tmp_path, code):
    odd, values = np.ones(3, "i1"), np.arange(6).reshape(3, 2).astype(code)
    save_model(tmp_path / "m", Outer("", 0.0, (Inner(odd), Inner(values))), "")
    theirs = safetensors.numpy.load_file(tmp_path / "m")["model.parts.1.values"]
    ours = load_model(tmp_path / "m", Outer, mapped=True).model.parts[1].values
    for array in (theirs, ours):
        np.testing.assert_array_equal(array, values, strict=True)
    assert ours.flags.aligned


def test_a_mapped_model_and_its_file_do_not_disturb_each_other(tmp_path):
    save_model(tmp_path / "m", Inner(np.ones(5)), "")
    load_model(tmp_path / "m", Inner, mapped=True).model.values[:] = 2
    mapped = load_model(tmp_path / "m", Inner, mapped=True).model
    save_model(tmp_path / "m", Inner(np.zeros(1)), "")
    assert mapped.values.tolist() == [1] * 5


@pytest.mark.parametrize("mapped", [False, True])
def test_every_cut_or_altered_byte_is_an_error(tmp_path, mapped):
    save_model(tmp_path / "m", SAMPLE, "table")
    whole = (tmp_path / "m").read_bytes()
    for at in range(len(whole)):
        for content in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            (tmp_path / "bad").write_bytes(content)
            with pytest.raises(InputError, match="bad"):
                load_model(tmp_path / "bad", Outer, mapped=mapped)


def test_another_kind_or_a_later_version_is_refused(tmp_path, monkeypatch):
    save_model(tmp_path / "m", SAMPLE, "")
    with pytest.raises(InputError, match="kind outer, but inner is needed"):
        load_model(tmp_path / "m", Inner)
    monkeypatch.setattr(models, "FORMAT_VERSION", 0)
    with pytest.raises(InputError, match="upgrade sre"):
        load_model(tmp_path / "m", Outer)


def test_nan_is_never_stored(tmp_path):
    with pytest.raises(InputError, match="not finite"):
        save_model(tmp_path / "m", Inner(np.array([np.nan])), "")
    assert not list(tmp_path.iterdir())
