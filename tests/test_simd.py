import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from sre import simd
from sre.jit import LANES


@numba.njit
def arithmetic(values, at, out):
    a, b = simd.load(values, at), simd.load(values, at + LANES)
    a -= 2 * b
    simd.store(out, 1, simd.maximum(a * b + simd.filled(3), 0.5) - 1)
    return simd.total(b), simd.at_least(b, values[at + LANES + 3])


@numba.njit
def transpose(rows, out):
    first = simd.load(rows, 0), simd.load(rows, 8), simd.load(rows, 16), simd.load(rows, 24)
    second = simd.load(rows, 32), simd.load(rows, 40), simd.load(rows, 48), simd.load(rows, 56)
    simd.store_transposed(out, 0, first + second)


@numba.njit
def exp_of_minus_magnitude(values, out):
    x = simd.load(values, 0)
    simd.store(out, 0, simd.exp(simd.pick(x, 0 - x, x)))


@numba.njit
def bit_counts(bits):
    return simd.count_bits(bits), simd.lowest_bit(bits)


@given(st.integers(0, 24))
def test_vectors_behave_like_numpys(at):
    values, out = np.random.default_rng(at).standard_normal(40, "f4"), np.zeros(LANES + 2, "f4")
    total, reached = arithmetic(values, at, out)
    a, b = values[at : at + 2 * LANES].reshape(2, LANES)
    assert_allclose(out, [0, *(np.maximum((a - 2 * b) * b + 3, 0.5) - 1), 0], atol=1e-5)
    assert total == pytest.approx(b.sum(), abs=1e-5)
    assert reached == np.packbits(b >= b[3], bitorder="little")[0]


@given(st.lists(st.floats(-86, 86, width=32), min_size=LANES, max_size=LANES))
def test_exponentials(values):
    out = np.empty(LANES, "f4")
    exp_of_minus_magnitude(np.array(values, "f4"), out)
    assert_allclose(out, np.exp(-np.abs(values)), rtol=1e-5)


def test_transposing():
    rows, out = np.arange(64, dtype="f4").reshape(8, 8), np.empty((8, 8), "f4")
    transpose(rows, out)
    assert_array_equal(out, rows.T)


@given(st.integers(0, 2**64 - 1))
def test_bits_are_counted_and_found(bits):
    assert bit_counts(np.uint64(bits)) == (bits.bit_count(), (f"1{bits:064b}")[::-1].index("1"))


@pytest.mark.parametrize("values", [np.zeros(40), np.zeros(80, "f4")[::2]])
def test_other_arrays_than_contiguous_float32_are_refused(values):
    with pytest.raises(numba.TypingError):
        arithmetic(values, 0, np.zeros(LANES + 2, "f4"))
