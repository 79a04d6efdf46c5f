"""Runs a recipe as a user would, and reads what it wrote."""

import os
import subprocess
from pathlib import Path

import numpy as np
from shell_tools import Shell

SYSTEMS = {
    "cslp2006": ["mfcc_gmm", "tdct_gmm", "mfcc_svm", "lpcc_svm", "fusion", "final"],
    "nist2010": ["jfa", "jsv", "jsf", "gsv", "fsh", "fusion", "ivector", "final"],
}


def read_columns(path):
    return [line.split() for line in path.read_text().splitlines()]


def swap_audio(path):
    """Play a WAV file's samples backwards, and keep its size, its time and its inode."""
    status, content = os.stat(path), Path(path).read_bytes()
    Path(path).write_bytes(content[:44] + np.frombuffer(content[44:], "<i2")[::-1].tobytes())
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def snapshot(directory):
    """Differs once anything there has been created, written or removed."""
    return {path: path.lstat().st_ctime_ns for path in [directory, *directory.rglob("*")]}


class Experiment:
    def __init__(self, recipe, data, path):
        self.recipe, self.data, self.path = recipe, data, path
        self.shell = Shell(path.parent)

    def command(self, *options):
        return f"egs/{self.recipe}/run.sh", "--data", self.data, "--exp", self.path.name, "--nj", 2, *options

    def run(self, *options, **process_options):
        return self.shell(*self.command(*options), **process_options)

    def fails(self, *options):
        return self.shell.fails(*self.command(*options))

    def start(self, *options):
        return self.shell.start(*self.command(*options), start_new_session=True)

    def copied(self, path, command=("cp", "-r")):
        path.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run([*command, self.path, path], check=True)
        return Experiment(self.recipe, self.data, path)

    def rewritten(self, patterns, *options, change=lambda: None):
        """The files that a run writes again after a change. Its messages are left in `log`."""
        before = self.times(*patterns)
        change()
        self.log = self.run(*options).stderr
        return {name for name, written in self.times(*patterns).items() if before.get(name) != written}

    def scores(self, system, part="eval"):
        rows = read_columns(self.path / "scores" / system / f"{part}.scores")
        return {(model, test): float(score) for model, test, score in rows}

    def times(self, *patterns):
        """When each of these files was last written."""
        found = (path for pattern in patterns for path in self.path.rglob(pattern))
        return {str(path.relative_to(self.path)): path.stat().st_mtime_ns for path in found}

    def assert_scores_equal(self, other, tolerance):
        """To within a share of the scores' spread."""
        for system in SYSTEMS[self.recipe]:
            ours, theirs = self.scores(system), other.scores(system)
            assert ours.keys() == theirs.keys()
            expected = np.array([theirs[trial] for trial in ours])
            np.testing.assert_allclose(list(ours.values()), expected, 0, tolerance * expected.std(), err_msg=system)
