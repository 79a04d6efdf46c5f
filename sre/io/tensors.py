"""The arrays of a safetensors file, written and read without a copy.

The library's writers do not serve: `save` holds two more copies of the model, and `save_file` cannot write to a pipe,
and replaces a FIFO or a symbolic link with a file that only its owner can read.
"""

import json
import mmap
from collections.abc import Mapping

import numpy as np

from sre.io.streams import Stream

_LENGTH_BYTES = 8  # A file is the header's length, the header in JSON, and the arrays.
_TYPES = {f"{kind.upper()}{8 * size}": f"<{kind}{size}" for kind in "fiu" for size in (2, 4, 8)}
_TYPES |= {"I8": "|i1", "U8": "|u1", "BOOL": "|b1"}
_NAMES = {code: name for name, code in _TYPES.items()}


def bytes_of(array: np.ndarray) -> memoryview:
    return array.reshape(-1).view(np.uint8).data


def write_tensors(stream: Stream, arrays: Mapping[str, np.ndarray], metadata: dict[str, str]) -> None:
    ordered = sorted(arrays.items(), key=lambda item: -item[1].itemsize)  # So that each is aligned.
    header: dict[str, object] = {"__metadata__": metadata}
    end = 0
    for name, array in ordered:
        start, end = end, end + array.nbytes
        header[name] = {"dtype": _NAMES[array.dtype.str], "shape": array.shape, "data_offsets": [start, end]}
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-(_LENGTH_BYTES + len(text)) % 64)
    stream.write(len(text).to_bytes(_LENGTH_BYTES, "little") + text)
    for _, array in ordered:
        stream.write(bytes_of(array))


def read_tensors(stream: Stream, mapped: bool) -> dict[str, np.ndarray]:
    """The writable arrays of a file whose header the library has checked."""
    header = json.loads(stream.read(int.from_bytes(stream.read(_LENGTH_BYTES), "little")))
    del header["__metadata__"]
    if mapped:
        data = np.frombuffer(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_COPY), np.uint8, offset=stream.tell())
    else:
        data = np.fromfile(stream, np.uint8)
    return {
        name: data[slice(*entry["data_offsets"])].view(_TYPES[entry["dtype"]]).reshape(entry["shape"])
        for name, entry in header.items()
    }
