import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture
def sound():
    """Writes a file of noise; the lowest rate keeps long files small."""

    def write(path, seconds=8.0, rate=2000, sides=1, **settings):
        path.parent.mkdir(parents=True, exist_ok=True)
        samples = np.random.default_rng(0).integers(-3000, 3000, (round(seconds * rate), sides), np.int16)
        with open(path, "wb") as file:
            soundfile.write(file, samples, rate, **{"format": path.suffix[1:].upper(), **settings})
        return path

    return write


@pytest.fixture
def folder(tmp_path, sound):
    """Twelve speakers with three sessions each."""
    for speaker in range(12):
        for session in range(3):
            sound(tmp_path / "voices" / f"s{speaker}" / f"day{session}" / "a.wav")
    return tmp_path / "voices"


@pytest.fixture
def script():
    def call(name, *words, status=0, **environment):
        command = [CHECKOUT / "local" / f"{name}.sh", "--nj", "1", *map(str, words)]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    return call


@pytest.fixture
def rows():
    return lambda path: [line.split() for line in path.read_text().splitlines()]


@pytest.fixture
def times():
    return lambda root: {path: path.stat().st_mtime_ns for path in root.rglob("*") if path.is_file()}
