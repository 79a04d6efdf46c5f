"""The `shell` fixture, which runs the checkout's scripts in a temporary directory."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]


class Shell:
    def __init__(self, directory):
        self.directory = directory
        self.checkout = CHECKOUT
        # With our own environment on PATH, path.sh never has one to build.
        self.env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}

    def start(self, script, *words, **options):
        options = {"cwd": self.directory, "env": self.env, "stdin": subprocess.PIPE} | options
        command = [CHECKOUT / script, *map(str, words)]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)

    def attempt(self, script, *words, input="", **options):
        process = self.start(script, *words, **options)
        output = process.communicate(input, timeout=300)
        return subprocess.CompletedProcess(process.args, process.returncode, *output)

    def __call__(self, script, *words, **options):
        result = self.attempt(script, *words, **options)
        assert result.returncode == 0, result.stderr
        return result

    def fails(self, script, *words, **options):
        result = self.attempt(script, *words, **options)
        assert result.returncode == 1 and "Traceback" not in result.stderr, result.stderr
        return result.stderr

    def wait_for(self, *names):
        """The text of these files, once each has some."""
        paths, deadline = [self.directory / name for name in names], time.monotonic() + 60
        while not all(path.exists() and path.read_text() for path in paths):
            assert time.monotonic() < deadline, f"{names} did not appear"
            time.sleep(0.02)
        return [path.read_text() for path in paths]


@pytest.fixture
def shell(tmp_path):
    return Shell(tmp_path)
