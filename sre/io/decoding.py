"""Open a file or a command's output as a checked stream of samples."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

import numpy as np
import soundfile

from sre.arrays import Floats
from sre.errors import InputError
from sre.io import containers
from sre.io.containers import MAX_HEADER_BYTES, file_size, read_at, truncated
from sre.io.streams import is_input_command, open_file, open_input, split_offset

MAX_SECONDS = 6 * 3600
MAX_CHANNELS = 16
MIN_RATE, MAX_RATE = 2000, 384_000
MAX_PIPED_BYTES = 1 << 32
FULL_SCALE = 32768
FORMATS = {"WAV", "WAVEX", "RF64", "AIFF", "FLAC", "OGG", "MP3", "NIST"}
USE_KNOWN_FORMAT = "use WAV, FLAC, Ogg, Opus, MP3, AIFF or SPHERE, or a wav.scp command that converts it"
BLOCK_FRAMES = 1 << 18
MP3_TRAILER_BYTES = 4096
UNKNOWN_FRAMES = 1 << 62


class _SequentialSound(soundfile.SoundFile):
    def seekable(self) -> bool:
        return False  # Otherwise soundfile seeks after every read, which disturbs the MP3 and Opus decoders.


def _read_block(sound: soundfile.SoundFile, frames: int) -> Floats:
    if sound.subtype in ("PCM_16", "ULAW", "ALAW"):  # numpy converts these many times faster than libsndfile.
        return sound.read(frames, "int16", True)
    block = sound.read(frames, "float32", True)
    # Some programs write float WAV on the int16 scale, so only what lies beyond that is refused.
    if not np.abs(block).max(initial=0) <= 2 * FULL_SCALE:
        raise InputError("it holds NaN, infinite or absurdly large samples; repair the step that wrote it")
    return block * FULL_SCALE


class Decoder:
    """One recording: `rate`, `channels`, `frames` (None where the file does not say) and its samples."""

    def __init__(self, file: IO[bytes], stack: ExitStack) -> None:
        self._file, self._stack = file, stack
        self._sound: soundfile.SoundFile | None = None
        self.frames: int | None
        if file_size(file) == 0:
            raise InputError("it is empty; it should hold audio")
        if read_at(file, 0, 7) == b"NIST_1A":
            self._read_sphere_header()
        else:
            self._check_container()
            self._read_header()
        self._check_limits(self.frames or 0)

    def blocks(self) -> Iterator[Floats]:
        """[frames, channels] blocks on the int16 scale, as int16 or float32."""
        sound, done = self._sound or self._expand_shorten(), 0
        # Asking for more than libsndfile expects would make it decode, and drop, the rest of an MP3.
        while len(block := _read_block(sound, min(BLOCK_FRAMES, (self.frames or sound.frames) - done))):
            done += len(block)
            self._check_limits(done)
            yield block
        if done < (self.frames or 1):
            raise truncated(f"it ends after {done} of {self.frames or 'its'} samples")
        if sound.format == "MP3" and self.frames is None:
            unread = file_size(self._file) - os.lseek(self._file.fileno(), 0, os.SEEK_CUR)
            if unread > MP3_TRAILER_BYTES:  # libsndfile stops at its estimate of the length.
                raise InputError("this variable-rate MP3 states no length and cannot be read whole; convert it to FLAC")

    def check_ending(self) -> None:
        """Decode the last sample of the formats whose length in bytes says nothing. This ends the reading."""
        if self._sound is not None and self.frames and self._sound.format in ("FLAC", "MP3"):
            self._sound.seek(self.frames - 1)
            if not len(self._sound.read(1)):
                raise truncated(f"it ends before its {self.frames} samples")

    def _check_container(self) -> None:
        magic = read_at(self._file, 0, 4)
        if magic == b"OggS":
            containers.check_ogg(self._file)
        elif magic == b"FORM":
            containers.check_aiff(self._file)
        elif magic in (b"RIFF", b"RIFX", b"RF64") and (size_field := containers.check_wav(self._file)):
            # libsndfile believes a size of zero, but reads to the end when the size is too large.
            original, self._file = self._file, self._temporary_file()
            original.seek(0)
            shutil.copyfileobj(original, self._file)
            self._file.seek(size_field)
            self._file.write(b"\xff" * 4)
            self._file.flush()

    def _temporary_file(self) -> IO[bytes]:
        return self._stack.enter_context(tempfile.TemporaryFile())

    def _open_sound(self, file: IO[bytes]) -> soundfile.SoundFile:
        os.lseek(file.fileno(), 0, os.SEEK_SET)
        try:
            # libsndfile closes the descriptor even when it fails, so it gets one of its own.
            return self._stack.enter_context(_SequentialSound(os.dup(file.fileno())))
        except soundfile.LibsndfileError as error:
            raise InputError(f"not readable as audio ({error.error_string.rstrip('.')}); {USE_KNOWN_FORMAT}") from None

    def _read_header(self) -> None:
        self._sound = sound = self._open_sound(self._file)
        if sound.format not in FORMATS:
            raise InputError(f"{sound.format} audio is not supported; {USE_KNOWN_FORMAT}")
        estimated = sound.format == "MP3" and not containers.mp3_states_length(self._file)
        self.rate, self.channels = sound.samplerate, sound.channels
        self.frames = None if estimated or sound.frames >= UNKNOWN_FRAMES else sound.frames

    def _read_sphere_header(self) -> None:
        import desphere

        stated = read_at(self._file, 8, 16).split(b"\n")[0].strip()
        if not stated.isdigit() or int(stated) > MAX_HEADER_BYTES:
            raise truncated(f"a SPHERE header must state its length, of at most {MAX_HEADER_BYTES} bytes")
        try:
            header = desphere.SphereHeader.parse(read_at(self._file, 0, int(stated)))
        except desphere.DesphereError as error:
            raise truncated(str(error)) from None
        self.rate, self.channels, self.frames = header.sample_rate, header.channel_count, header.sample_count
        self._check_limits(header.sample_count)
        if "embedded" not in header.sample_coding:
            containers.require_bytes(header.expected_data_bytes, file_size(self._file) - header.header_size)
            self._sound = self._open_sound(self._file)

    def _expand_shorten(self) -> soundfile.SoundFile:
        import desphere

        wav = self._temporary_file()
        try:
            wav.write(desphere.transcode_bytes(read_at(self._file, 0, file_size(self._file))))
        except desphere.DesphereError as error:
            raise truncated(str(error)) from None
        wav.flush()
        return self._open_sound(wav)

    def _check_limits(self, frames: int) -> None:
        if self.frames == 0:
            raise InputError("it holds no samples; remove it from the lists, or fetch it again")
        if not MIN_RATE <= self.rate <= MAX_RATE:
            raise InputError(f"its rate of {self.rate} Hz is outside {MIN_RATE} to {MAX_RATE} Hz; repair the header")
        if self.channels > MAX_CHANNELS:
            raise InputError(f"it has {self.channels} channels, over the limit of {MAX_CHANNELS}; extract one or two")
        if frames > MAX_SECONDS * self.rate:
            raise InputError(f"it lasts longer than the limit of {MAX_SECONDS // 3600} hours; cut it into pieces")


@contextmanager
def decode_file(file: IO[bytes], name: str | Path) -> Iterator[Decoder]:
    """A decoder of a regular file, whose errors begin with `name`."""
    with ExitStack() as stack:
        try:
            yield Decoder(file, stack)
        except soundfile.LibsndfileError as error:
            raise InputError(f"{name}: {truncated(error.error_string.rstrip('.'))}") from None
        except InputError as error:
            raise InputError(f"{name}: {error}") from None


def _spool(stream: IO[bytes], file: IO[bytes], limit: int) -> int:
    """Copy at most `limit` bytes; return their number."""
    done = 0
    while chunk := stream.read(min(1 << 20, limit - done)):
        done += file.write(chunk)
    file.flush()
    return done


def spool_wav_record(stream: IO[bytes], file: IO[bytes]) -> None:
    """Copy one WAV out of a Kaldi archive, where only its RIFF size says where it ends."""
    file.write(head := stream.read(8))
    _spool(stream, file, int.from_bytes(head[4:], "little") if head.startswith(b"RIFF") else 0)


def is_stream(source: str | Path) -> bool:
    """Whether the source is a command, a FIFO or a device, whose output can be read only once."""
    return is_input_command(source) or (
        os.path.exists(source) and not os.path.isfile(source) and not os.path.isdir(source)
    )


@contextmanager
def decode(source: str | Path) -> Iterator[Decoder]:
    """A decoder of a file or, for a `str`, also of `command |` or of a Kaldi archive's `file:offset`."""
    with ExitStack() as stack:
        file: IO[bytes]
        if is_stream(source):
            file = stack.enter_context(tempfile.TemporaryFile())
            with open_input(source if is_input_command(source) else Path(source)) as stream:
                if _spool(stream, file, MAX_PIPED_BYTES) == MAX_PIPED_BYTES:
                    raise InputError(f"{source}: its output passes the limit of {MAX_PIPED_BYTES >> 30} GiB; cut it up")
        elif isinstance(source, str) and not os.path.exists(source) and (place := split_offset(source))[1]:
            file = stack.enter_context(tempfile.TemporaryFile())
            with open_file(place[0]) as archive:
                archive.seek(place[1])
                spool_wav_record(archive, file)
        else:
            file = stack.enter_context(open_file(source))
        yield stack.enter_context(decode_file(file, source))
