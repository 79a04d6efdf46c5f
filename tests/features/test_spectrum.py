import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sre.features.spectrum import spectral_levels


@given(st.integers(1, 70), st.sampled_from([2, 4, 8, 16, 32, 128, 200, 256, 512, 2048]), st.booleans())
def test_spectra_match_numpy(count, size, power):
    frames = np.random.default_rng(count).standard_normal((count, size), "f4")
    expected = np.abs(np.fft.rfft(frames.astype(float))) ** (1 + power)
    np.testing.assert_allclose(spectral_levels(frames, power), expected, atol=2e-6 * expected.max())
