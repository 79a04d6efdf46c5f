"""Makes the lists of a moved or copied experiment name its own files. Kaldi's scp files need absolute paths."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from sre.errors import InputError
from sre.io.streams import open_output

MARKER = ".sre_experiment"  # Holds the path that the lists name.
STAGING = ".relocating"


def relocate(exp: Path) -> None:
    """All lists are staged before any is replaced, so that after an interruption none is converted twice."""
    exp = exp.resolve()
    if not (exp / MARKER).is_file():
        raise InputError(f"{exp} is not an experiment: it has no {MARKER}; name the --exp of a recipe")
    _install_staged(exp)
    (exp / STAGING).mkdir()
    if home := os.fsdecode((exp / MARKER).read_bytes()).removesuffix("\n"):
        _stage_lists(exp, Path(home))
    (exp / STAGING / "home").write_bytes(bytes(exp) + b"\n")
    (exp / STAGING / "home").replace(exp / STAGING / MARKER)
    _install_staged(exp)


def _stage_lists(exp: Path, home: Path) -> None:
    is_copy = os.path.exists(home / MARKER) and not home.samefile(exp)
    entry = re.compile(rb"^(\S+ )" + re.escape(bytes(home) + b"/"), re.MULTILINE)
    new_prefix = bytes(exp) + b"/"
    for name in _own_lists(exp):
        if is_copy and os.path.realpath(home / name) == os.path.realpath(exp / name):
            raise InputError(
                f"{exp / name} is shared with {home} through a link, so this copy would change the original; "
                "copy it again with cp -rL"
            )
        staged = exp / STAGING / name
        staged.parent.mkdir(parents=True, exist_ok=True)
        staged.write_bytes(entry.sub(lambda match: match[1] + new_prefix, (exp / name).read_bytes()))
    if is_copy:
        for lock in exp.glob("**/log/q/*.lock"):  # slurm.pl would take the original's jobs for abandoned.
            lock.unlink()


def _own_lists(exp: Path) -> Iterator[Path]:
    """The finished tables and the audio lists, but none that a user has put there."""
    for path in exp.glob("[!.]*/**/*.scp"):  # The first level may be links to other disks.
        name = path.relative_to(exp)
        is_audio_list = name.name == "wav.scp" and name.parts[0] in ("corpus", "data")
        if is_audio_list or path.with_name(f".{path.stem}.stamp").exists():
            yield name


def _install_staged(exp: Path) -> None:
    staging = exp / STAGING
    if (staging / MARKER).exists():
        for path in list(staging.rglob("*.scp")):
            # A rename cannot reach another disk.
            with open_output(exp / path.relative_to(staging)) as stream:
                stream.write(path.read_bytes())
        (staging / MARKER).replace(exp / MARKER)
    if staging.exists():
        shutil.rmtree(staging)
