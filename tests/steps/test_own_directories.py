"""Recipes and scripts write only where they cannot destroy a user's files."""

import pytest
from recipe_runs import snapshot

RECIPE = "egs/cslp2006/run.sh"
OLD_LOCK = {".lock": "host:123\n"}
OLD_DATA = {"data/log/audio_state": "", "data/train/audio_state": "", "data/train/wav.scp": "a a.wav\n"}
USERS_DATA = {"data/train/wav.scp": "mine mine.wav\n"}


def fill(directory, files):
    directory.mkdir()
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
    return directory


@pytest.mark.parametrize(
    "files",
    [
        USERS_DATA,
        {"results.tsv": "mine", ".notes.partial": "mine"},
        {".hidden": "mine"},
        {".lock": "another program's", "report.html": "mine"},
        OLD_LOCK | USERS_DATA | {"data/log/audio_state": ""},  # Release 0.1.1 started here, and failed in time.
    ],
)
def test_a_users_directory_is_refused_untouched(shell, tmp_path, files):
    before = snapshot(fill(tmp_path / "mine", files))
    (tmp_path / "link").symlink_to("mine")
    for name in ("mine", "link"):
        assert "mine holds files and is not an experiment" in shell.fails(RECIPE, "--exp", name)
    assert snapshot(tmp_path / "mine") == before


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"lost+found/1": ""},
        OLD_LOCK,
        OLD_LOCK | OLD_DATA,
        *(OLD_LOCK | {name: ""} for name in ("corpus/.corpus", "stage_times.tsv")),
    ],
)
def test_empty_directories_and_older_experiments_are_taken(shell, tmp_path, files):
    fill(tmp_path / "exp", files)
    fill(tmp_path / "no sets", {})
    assert "has no train" in shell.fails(RECIPE, "--exp", "exp", "--data", "no sets")
    assert (tmp_path / "exp/.sre_experiment").read_text() == f"{tmp_path}/exp\n"


@pytest.mark.parametrize(
    ("name", "message"), [("file", "not a directory"), ("two\nlines", "control character"), ("JOBS", "the JOB in")]
)
def test_paths_that_cannot_be_experiments(shell, tmp_path, name, message):
    (tmp_path / "file").write_text("mine")
    before = snapshot(tmp_path)
    assert message in shell.fails(RECIPE, "--exp", name)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("files", [{"train/wav.scp": "mine mine.wav\n"}, {"log/notes": "mine"}])
@pytest.mark.parametrize(
    "command",
    [
        ["steps/prepare_data.sh", "source"],
        ["local/demo.sh"],
        *([f"local/{name}.sh", "--corpus-dir", "source"] for name in ("folder", "librispeech", "nist")),
    ],
)
def test_scripts_run_alone_refuse_a_users_directory(shell, tmp_path, command, files):
    fill(tmp_path / "source", {})
    before = snapshot(fill(tmp_path / "mine", files))
    assert "name a new or empty directory" in shell.fails(*command, "mine")
    assert snapshot(tmp_path / "mine") == before


def test_another_corpus_clears_only_what_scripts_make(shell, tmp_path):
    fill(tmp_path / "source", {})
    out = fill(tmp_path / "out", {".corpus": "demo.sh\n", "audio/a.wav": "", "train/wav.scp": "", "notes": "mine"})
    shell.fails("local/folder.sh", "--corpus-dir", "source", "out")
    assert [path.name for path in out.glob("[!.]*")] == ["notes"]
