"""What libsndfile leaves unchecked: whether an audio file holds all that its container promises."""

import os
import struct
import zlib
from typing import IO

from sre.errors import InputError

MAX_HEADER_BYTES = 1 << 20
MAX_WAV_CHUNKS = 1000
UNKNOWN_SIZE = 0xFFFFFFFF
OGG_LAST_PAGE = 4

_MIRRORED_BYTES = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def file_size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def read_at(file: IO[bytes], offset: int, count: int) -> bytes:
    return os.pread(file.fileno(), count, offset)


def truncated(cause: str) -> InputError:
    return InputError(f"the audio is truncated or damaged ({cause}); fetch or convert it again")


def require_bytes(promised: int, present: int) -> None:
    if present < promised:
        raise truncated(f"its header promises {promised} bytes, but {present} follow")


def is_placeholder(size: int) -> bool:
    """Whether a WAV size is one that writers put in a pipe; sox rounds its 0x7FFFF000 to whole frames."""
    return size in (0, UNKNOWN_SIZE) or abs(size - 0x7FFFF000) <= 0x1000


def check_wav(file: IO[bytes]) -> int | None:
    """Refuse a truncated WAV. If a streaming writer left the data size at zero, return where that field lies."""
    size = file_size(file)
    head = read_at(file, 0, 36).ljust(36, b"\0")
    chunk = struct.Struct(">4sI" if head.startswith(b"RIFX") else "<4sI")
    magic, riff_bytes = chunk.unpack_from(head)
    offset = 12
    for _ in range(MAX_WAV_CHUNKS):
        if offset + chunk.size > size:
            break
        name, length = chunk.unpack(read_at(file, offset, chunk.size))
        offset += chunk.size
        if name != b"data":
            offset += length + length % 2
            continue
        if magic == b"RF64":
            require_bytes(int.from_bytes(head[28:36], "little"), size - offset)
        elif not is_placeholder(length):
            require_bytes(length, size - offset)
        elif length == 0 and riff_bytes + 8 != size:
            return offset - 4
        return None
    raise truncated("the WAV header has no data chunk")


def check_aiff(file: IO[bytes]) -> None:
    require_bytes(int.from_bytes(read_at(file, 4, 4), "big"), file_size(file) - 8)


def check_ogg(file: IO[bytes]) -> None:
    """Ogg states no length and decoders skip damaged pages, but pages carry checksums and the last is marked."""
    offset, flags = 0, 0
    while not flags & OGG_LAST_PAGE:
        head = read_at(file, offset, 27 + 255)
        if len(head) < 27:
            raise truncated("the Ogg stream has no last page")
        flags, body_start = head[5], 27 + head[26]
        page = read_at(file, offset, body_start + sum(head[27:body_start]))
        if _ogg_checksum(page[:22] + bytes(4) + page[26:]) != page[22:26]:
            raise truncated(f"the Ogg page at byte {offset} fails its checksum")
        offset += len(page)
    if read_at(file, offset, 4) == b"OggS":
        raise InputError("it holds several Ogg streams, of which only one would be read; convert it to FLAC")


def _ogg_checksum(page: bytes) -> bytes:
    """zlib's CRC-32, but with the bits in the other order and without its inversions."""
    mirrored = zlib.crc32(page.translate(_MIRRORED_BYTES), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return mirrored.to_bytes(4, "big").translate(_MIRRORED_BYTES)


def mp3_states_length(file: IO[bytes]) -> bool:
    """Whether the first frame is a Xing or Info tag. Without one, the decoder's length is an estimate."""
    head, start = read_at(file, 0, 10), 0
    if head.startswith(b"ID3"):
        start = 10 + sum(byte << shift for byte, shift in zip(head[6:], (21, 14, 7, 0)))
    frame = read_at(file, start, 48)
    return b"Xing" in frame or b"Info" in frame
