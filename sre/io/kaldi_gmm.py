"""Kaldi's diagonal GMM files (final.dubm), binary and text, as weights, means and variances."""

import io
from typing import Any

import numpy as np

from sre.arrays import Floats
from sre.errors import InputError
from sre.io.matrices import read_array, read_key, write_array
from sre.io.streams import Name, Stream, open_input, open_output

_BINARY_MARK = b"\0B"
_SMALLEST_WEIGHT = 1e-30  # Kaldi allows a weight of zero, whose logarithm we could not take.


def read_kaldi_gmm(name: Name) -> tuple[Floats, Floats, Floats]:
    with open_input(name) as stream:
        try:
            weights, scaled_means, precisions = (array.astype(np.float64) for array in _read_fields(stream))
            if precisions.ndim != 2 or (weights.shape, scaled_means.shape) != (precisions.shape[:1], precisions.shape):
                raise InputError("its weights, means and variances disagree in size")
            if not (weights.any() and (weights >= 0).all() and (precisions > 0).all()):
                raise InputError("its weights and variances are not all positive")
        except InputError as error:
            raise InputError(f"{name} is not a whole Kaldi diagonal GMM, as gmm-global-copy writes: {error}") from None
    return np.maximum(weights / weights.sum(), _SMALLEST_WEIGHT), scaled_means / precisions, 1 / precisions


def write_kaldi_gmm(name: Name, weights: Floats, coefficients: Floats, binary: bool) -> None:
    """`coefficients` has a row for each Gaussian, whose product with [1, x, x^2] is ln w N(x)."""
    linear, square = np.split(coefficients[:, 1:], 2, axis=1)
    fields = {"GCONSTS": coefficients[:, 0], "WEIGHTS": weights, "MEANS_INVVARS": linear, "INV_VARS": -2 * square}
    end_of_line = b"" if binary else b"\n"
    with open_output(name) as stream:
        stream.write(_BINARY_MARK * binary + b"<DiagGMM> " + end_of_line)
        for token, array in fields.items():
            record = io.BytesIO()
            write_array(record, array.astype(np.float32), text=not binary)
            stream.write(f"<{token}> ".encode() + record.getvalue().removeprefix(_BINARY_MARK))
        stream.write(b"</DiagGMM> " + end_of_line)


def _read_fields(stream: Any) -> list[Floats]:
    binary = stream.peek(1)[:1] == _BINARY_MARK[:1] and stream.read(2) == _BINARY_MARK

    def expect(*tokens: str) -> str | None:
        if (found := read_key(stream)) not in tokens:
            raise InputError(f"expected {tokens[-1]}, found {found[:40] if found else 'the end'}")
        return found

    def array() -> Floats:
        record: Any = _MarkedAsBinary(stream) if binary else stream
        return read_array(record)

    expect("<DiagGMM>")
    if expect("<GCONSTS>", "<WEIGHTS>") == "<GCONSTS>":
        array()  # They follow from the rest.
        expect("<WEIGHTS>")
    fields = [array()]
    for token in ("<MEANS_INVVARS>", "<INV_VARS>"):
        expect(token)
        fields.append(array())
    if stream.read(64).split()[:1] != [b"</DiagGMM>"]:
        raise InputError("expected </DiagGMM>")
    return fields


class _MarkedAsBinary:
    """A model file has the binary mark once, but `read_array` expects it before each array, as in a table."""

    def __init__(self, stream: Stream) -> None:
        self.mark, self.stream = io.BytesIO(_BINARY_MARK), stream

    def read(self, count: int) -> bytes:
        head = self.mark.read(count)
        return head + self.stream.read(count - len(head))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)
