import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sre.features.spectrum import Spectra
from sre.jit import LANES


@given(st.integers(1, 3), st.sampled_from([2, 4, 8, 16, 32, 128, 200, 256, 512, 2048]), st.booleans())
def test_spectra_match_numpy(tiles, size, power):
    frames = np.random.default_rng(size).standard_normal((tiles, size, LANES), "f4")
    expected = np.abs(np.fft.rfft(frames.astype(float), axis=1)) ** (1 + power)
    np.testing.assert_allclose(Spectra(size, power)(frames), expected, atol=2e-6 * expected.max())
