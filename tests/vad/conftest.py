import numpy as np
import pytest
import scipy.signal


def _talk(seconds=20, seed=0, snr=25):
    """Voiced phrases between pauses, in white noise: float32 samples, and a true flag per 10 ms."""
    random = np.random.default_rng(seed)
    pieces, truth = [], []
    while len(truth) < 100 * seconds:
        pause, syllables = random.integers(50, 100), random.integers(3, 8)
        pieces.append(np.zeros(80 * pause))
        for _ in range(syllables):
            pitch = np.linspace(*random.uniform(90, 220, 2), 1600)
            sound = np.diff(np.floor(np.cumsum(pitch / 8000)), prepend=0) + 0.01 * random.standard_normal(1600)
            for formant in random.uniform([300, 900, 2200], [800, 2000, 3200]):
                sound = scipy.signal.lfilter([1], [1, -1.9 * np.cos(2 * np.pi * formant / 8000), 0.9025], sound)
            pieces.append((sound - sound.mean()) / sound.std() * scipy.signal.windows.tukey(1600, 0.3))
        truth += [False] * pause + [True] * (20 * syllables)
    samples = np.concatenate(pieces)[: 8000 * seconds] + 10 ** (-snr / 20) * random.standard_normal(8000 * seconds)
    return (1500 * samples).astype(np.float32), np.array(truth[: 100 * seconds])


@pytest.fixture(scope="session")
def talk():
    return _talk
