import pytest
from recipe_runs import swap_audio

from sre.data import digests
from sre.data.sources import audio_state


@pytest.fixture
def audio(tmp_path, monkeypatch):
    monkeypatch.setenv(digests.MEMO_VARIABLE, str(tmp_path / "memo"))
    monkeypatch.setenv("CORPUS", str(tmp_path / "sub"))
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/a.wav").write_bytes(bytes(range(200)))
    return tmp_path / "sub/a.wav"


@pytest.mark.parametrize(
    "source",
    [
        "sub/a.wav",
        "sub/a.wav:44",
        "sox 'sub/a.wav' -t wav - |",
        "dd if=sub/a.wav |",
        "cat <sub/a.wav|",
        "cd sub && cat a.wav |",
        'sh -c "cat sub/a.wav | cat" |',
        "sox sub/*.wav -t wav - |",
        "cat ${CORPUS}/a.wav |",
    ],
)
def test_audio_counts_by_content_however_it_is_named(audio, tmp_path, source):
    before = audio_state([source], tmp_path)
    audio.touch()
    assert audio_state([source], tmp_path) == before
    swap_audio(audio)
    assert audio_state([source], tmp_path) != before


def test_a_commands_other_words_count_too(audio, tmp_path):
    commands = ["sox sub/a.wav - trim 1 |", "sox sub/a.wav - trim 2 |", "sox sub/a.wav - | trim 2 |"]
    assert len(set(audio_state(commands, tmp_path).splitlines())) == 3


def test_settled_audio_is_read_again_only_after_a_write(audio, tmp_path, monkeypatch):
    real, read = digests._file_digest, []
    monkeypatch.setattr(digests, "_file_digest", lambda path: read.append(path) or real(path))
    monkeypatch.setattr(digests, "SETTLING_NANOSECONDS", -(10**9))
    (tmp_path / "memo").write_text("damaged")
    first = audio_state([str(audio)], tmp_path)
    assert audio_state([str(audio)], tmp_path) == first and len(read) == 1
    version = digests.file_version(audio)
    swap_audio(audio)
    while digests.file_version(audio) == version:  # Until the file system's clock has ticked.
        audio.chmod(0o644)
    assert audio_state([str(audio)], tmp_path) != first
