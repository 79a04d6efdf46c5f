import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from sounds import demo_voice

from sre.io.tables import TableWriter, read_table

CHECKOUT = Path(__file__).parents[2]


def make_speech(seed=0, seconds=2.0, rate=8000):
    """A demo voice over a quiet background with an offset, as whole numbers on the int16 scale."""
    voice = soxr.resample(demo_voice(seed, seconds + 0.1, "mic"), 8000, rate)[: round(seconds * rate)]
    return np.round(voice + 10 * np.random.default_rng(seed).standard_normal(len(voice)) + 30).astype(np.float32)


@pytest.fixture
def speech():
    return make_speech


@pytest.fixture
def conf():
    return lambda name: next(CHECKOUT.glob(f"egs/*/conf/{name}.conf"))


@pytest.fixture
def recordings(tmp_path):
    """Writes a data directory of {key: samples}."""

    def write(signals, rate=8000, name="data"):
        directory = tmp_path / name
        directory.mkdir(parents=True, exist_ok=True)
        for key, samples in signals.items():
            soundfile.write(directory / f"{key}.wav", samples.astype(np.int16).T, rate)
        (directory / "wav.scp").write_text("".join(f"{key} {directory / key}.wav\n" for key in signals))
        (directory / "utt2spk").write_text("".join(f"{key} {key}\n" for key in signals))
        return directory

    return write


@pytest.fixture
def table(tmp_path):
    """Writes an archive, and returns its specifier."""

    def write(name, records, fingerprint=""):
        with TableWriter(f"ark:{tmp_path / name}", fingerprint) as writer:
            for key, array in records.items():
                writer.write(key, np.asarray(array, np.float32))
        return f"ark:{tmp_path / name}"

    return write


@pytest.fixture
def ours(run, tmp_path):
    """Runs a program whose last argument is a table to write, and returns that table."""

    def call(*words):
        run(*words, f"ark:{tmp_path}/ours.ark")
        return dict(read_table(f"ark:{tmp_path}/ours.ark"))

    return call


@pytest.fixture
def kaldi(tmp_path):
    """The same for one of Kaldi's own programs."""

    def call(name, *words):
        if not shutil.which(name):
            pytest.skip(f"Kaldi's {name} is not on PATH")
        subprocess.run([name, *words, f"ark:{tmp_path}/kaldi.ark"], check=True, capture_output=True)
        return dict(read_table(f"ark:{tmp_path}/kaldi.ark"))

    return call
