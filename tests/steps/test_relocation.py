import shutil

import pytest

from sre.data import relocation
from sre.data.relocation import MARKER, relocate
from sre.errors import InputError

TABLES = ("feats/a/train", "stats/train")


@pytest.fixture
def exp(tmp_path):
    exp = tmp_path / "exp"
    for table in (exp / name for name in (*TABLES, "mine/train")):
        table.parent.mkdir(parents=True)
        table.with_suffix(".scp").write_text(f"a {table}.ark:2\nb {exp}2/other.ark:2\n")
    for name in TABLES:
        (exp / name).with_name(".train.stamp").touch()
    (exp / MARKER).write_text(f"{exp}\n")
    return exp


def assert_at_home(exp, first_home):
    assert (exp / MARKER).read_text() == f"{exp}\n"
    for name in TABLES:
        assert (exp / f"{name}.scp").read_text() == f"a {exp}/{name}.ark:2\nb {first_home}2/other.ark:2\n"
    assert (exp / "mine/train.scp").read_text().startswith(f"a {first_home}/mine/")


@pytest.mark.parametrize("interrupted", ["_own_lists", "open_output"])
def test_an_interrupted_move_below_the_old_place_converts_each_list_once(exp, tmp_path, monkeypatch, interrupted):
    real, calls = getattr(relocation, interrupted), []

    def interrupting(path):
        calls.append(path)
        if interrupted == "_own_lists" or len(calls) == 2:
            raise KeyboardInterrupt
        return real(path)

    aside = exp.rename(tmp_path / "aside")
    exp.mkdir()
    moved = aside.rename(exp / "stats")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(relocation, interrupted, interrupting)
        relocate(moved)
    relocate(moved)
    assert_at_home(moved, exp)


def test_tables_behind_a_link_can_be_moved_but_not_shared(exp, tmp_path):
    (exp / "feats").symlink_to((exp / "feats").rename(tmp_path / "scratch"))
    with pytest.raises(InputError, match="would change the original"):
        relocate(shutil.copytree(exp, tmp_path / "copy", symlinks=True))
    assert_at_home(exp, exp)
    relocate(exp.rename(tmp_path / "moved"))
    assert_at_home(tmp_path / "moved", exp)


def test_a_copy_forgets_the_originals_slurm_jobs(exp, tmp_path):
    (exp / "stats/log/q").mkdir(parents=True)
    (exp / "stats/log/q/apply-1.lock").touch()
    relocate(shutil.copytree(exp, tmp_path / "copy"))
    assert list(tmp_path.rglob("*.lock")) == [exp / "stats/log/q/apply-1.lock"]


def test_a_step_run_alone_relocates_first(exp, shell, tmp_path):
    copy = shutil.copytree(exp, tmp_path / "copy")
    assert "moved or copied" in shell.fails("steps/compute_stats.sh", "no.mdl", "copy/feats/a", "copy/new")
    assert_at_home(copy, exp)
