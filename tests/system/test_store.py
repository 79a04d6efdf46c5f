import os
from dataclasses import replace

import numpy as np
import pytest

from sre.errors import InputError
from sre.io.models import save_model
from sre.system import store as store_module
from sre.system.names import clean_name
from sre.system.samples import as_audio
from sre.system.store import Speaker, SpeakerStore

ANN = Speaker("Ann", "", "", 9.0, (np.ones(2, np.float32),), (None,))


@pytest.fixture
def store(tmp_path):
    return SpeakerStore(tmp_path / "speakers", "system")


def enroll(store, name, overwrite=False, **fields):
    store.add(replace(ANN, name=clean_name(name), **fields), overwrite)


def names(store):
    return [speaker.name for speaker in store.everyone()]


@pytest.mark.parametrize("name", ["山田\u3000太郎", "Ann\u00a0Lee", "Ann\u202fLee", "علی\u200cپور", "ශ්\u200dරී"])
def test_names_as_people_write_them_are_kept(store, name):
    enroll(store, name)
    assert names(store) == [store.get(name).name] == [name]


@pytest.mark.parametrize("name", ["", " ", "\u200c", "a\nb", "a\u202eb", "a\x00", "Unknown", "x" * 201])
def test_what_cannot_be_a_name(name):
    with pytest.raises(InputError, match="cannot be a name"):
        clean_name(name)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Ann", "ann"),
        ("ann", "ANN"),
        ("Strauß", "STRAUSS"),
        ("Ольга", "ольга"),
        ("Ann Lee", "ann\u00a0 lee"),
        ("山田\u3000太郎", "山田 太郎"),
        ("Ann", "\uff21nn\u200b"),
    ],
)
def test_names_that_differ_only_in_case_or_spacing_are_one_person(store, first, second):
    enroll(store, first)
    with pytest.raises(InputError, match=f"'{first}' is enrolled already"):
        enroll(store, second)
    assert store.get(second).name == first
    enroll(store, second, overwrite=True)
    assert names(store) == [second]


def test_files_of_version_1_answer_to_any_case_unless_two_would(store):
    store.directory.mkdir()
    for name in "Ann", "Bob", "bob":
        save_model(store._path(name), replace(ANN, name=name), "system")
    assert [store.get(name).name for name in ("ANN", "Bob", "bob")] == ["Ann", "Bob", "bob"]
    with pytest.raises(InputError, match="could be any of Bob, bob"):
        store.get("BOB")
    enroll(store, "ann", overwrite=True)
    assert names(store) == ["Bob", "ann", "bob"]
    store.remove("ann")
    assert names(store) == ["Bob", "bob"]


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:40], lambda data: data[:-1] + b"\7"])
def test_a_damaged_speaker_is_named_and_can_be_replaced_or_removed(store, damage):
    for mend, left in (lambda: enroll(store, "Ann", True), ["Ann", "bob"]), (lambda: store.remove("Ann"), ["bob"]):
        enroll(store, "Ann", overwrite=True)
        (path,) = store.directory.glob("ann-*")
        path.write_bytes(damage(path.read_bytes()))
        enroll(store, "bob", overwrite=True)
        with pytest.raises(InputError, match=rf"{path.name} .*--replace"):
            store.everyone()
        mend()
        assert names(store) == left


def test_an_unreadable_directory_is_not_an_empty_one(store, monkeypatch):
    def refuse(path):
        raise PermissionError(13, "Permission denied")

    assert store.everyone() == []
    store.directory.write_text("")
    with pytest.raises(InputError, match="Not a directory"):
        store.everyone()
    monkeypatch.setattr(os, "listdir", refuse)  # Modes do not bind root.
    with pytest.raises(InputError, match=r"speakers: .*Permission denied"):
        store.everyone()


def test_a_speaker_removed_during_a_listing_is_left_out(store, monkeypatch):
    for name in "ann", "bob":
        enroll(store, name)
    listed = store_module._paths(store.directory)
    monkeypatch.setattr(store_module, "_paths", lambda directory: listed)
    listed[0].unlink()
    assert names(store) == ["bob"]


def test_integers_of_any_width_give_the_same_audio():
    values = np.array([0, 1000, -20000, 32767])
    same = [values.tolist(), values.astype(np.int16), values.astype(np.int32), values << 8, (values << 16).astype("i4")]
    for samples in [*same, values / 32768]:
        np.testing.assert_array_equal(as_audio((samples, 8000)).samples, [values])
