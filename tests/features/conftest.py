import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.signal
import soundfile

from sre.io.tables import TableWriter, read_table

CHECKOUT = Path(__file__).parents[2]


def make_speech(seed=0, seconds=2.0, rate=8000):
    """Bursts of resonant noise over a quiet background, as whole numbers on the int16 scale."""
    random = np.random.default_rng(seed)
    times = np.arange(round(seconds * rate)) / rate
    voice = scipy.signal.lfilter([1], [1, -1.2, 0.8], random.standard_normal(len(times)))
    bursts = np.maximum(0, np.sin(2 * np.pi * 1.3 * times))
    return np.round(1500 * voice * bursts + 10 * random.standard_normal(len(times)) + 30).astype(np.float32)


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
