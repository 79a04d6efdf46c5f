"""The rule that all programs share: never write over an input, a file that an input names, or a file of another kind.

An output that its content does not vouch for replaces only what the same program made.
"""

import os
import re
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from sre.cli.roles import UNRECOGNISABLE, Use
from sre.data.sources import named_paths
from sre.errors import InputError
from sre.io import contents
from sre.io.contents import DirectoryKind, Kind
from sre.io.fingerprints import is_in_a_step
from sre.io.lists import file_of, read_lines, scp_watchers
from sre.io.makers import is_made_by, note_maker
from sre.io.specifiers import parse_rspecifier, parse_wspecifier
from sre.io.streams import Name, is_command, is_descriptor, is_file, is_standard

FileId = tuple[int, int]  # Device and inode, which all names of a file share.

# Programs may add other lists to a data directory that they read, such as feats.scp and utt2dur.
_READ_LISTS = ("wav.scp", "utt2spk", "spk2utt", "segments", "spk2gender", "utt2channel", "reco2file_and_channel")
_REDIRECTION = re.compile(r"""(?<![>\d])>\s*((?:[^\s|;&<>'"]|'[^']*'|"[^"]*")+)""")
# Appended to, or written by the user's own command, so there is no telling what it should hold.
_STREAM = Kind("an earlier output")
_TABLE_KINDS = (contents.ARCHIVE, contents.MATRICES, contents.VECTORS, contents.RECORD)


@dataclass(frozen=True)
class _Output:
    use: Use
    name: Name
    path: Path
    declared: Kind

    @classmethod
    def of(cls, use: Use, name: Name, kind: Kind) -> "_Output":
        if is_standard(name) or is_descriptor(name):
            return cls(use, name or "-", Path("/dev/stdout" if is_standard(name) else name), _STREAM)
        return cls(use, name, Path(os.path.realpath(name)), kind)

    @property
    def kind(self) -> Kind:
        return contents.ANY_DIR if self.declared is UNRECOGNISABLE and self.path.is_dir() else self.declared

    def at_stake(self) -> list[Path]:
        """What writing could destroy."""
        if not isinstance(self.kind, DirectoryKind):
            return [self.path] if _has_content(self.path) else []
        return [
            path
            for pattern in self.kind.members
            for path in self.path.glob(pattern)
            if pattern.endswith("/") or _has_content(path)
        ]


@contextmanager
def guarding(program: str, uses: Sequence[Use]) -> Iterator[None]:
    """Refuse to enter if an output would destroy something, and on leaving note who made the outputs."""
    guard = _Guard(program, uses)
    outputs = [output for use in uses for output in _outputs(use)]
    guard.admit(outputs)
    before = [_last_change(output.path) for output in outputs]
    scp_watchers.append(guard.admit_streamed)
    try:
        yield
        before = [None] * len(outputs)
    finally:
        scp_watchers.pop()
        # After a failure too, or what was written so far would stand in the way of the next run.
        for output, earlier in zip(outputs, before):
            if _last_change(output.path) != earlier and _needs_note(output):
                note_maker(output.path, program)


class _Guard:
    def __init__(self, program: str, uses: Sequence[Use]) -> None:
        self.program, self.uses = program, uses
        self.claimed: dict[Path, _Output] = {}
        self.replaced: dict[FileId, _Output] = {}

    def admit(self, outputs: Sequence[_Output]) -> None:
        for output in outputs:
            self._claim(output)
        # Only a table can be of the same kind as a file that an scp names, so for other outputs no scp is read.
        follow = any(output.kind in _TABLE_KINDS for output in self.replaced.values())
        for use in self.uses if self.replaced else ():
            if not use.writes:
                self._spare(use, _inputs(use.value, follow and not use.name.startswith("wav_")))
        for output in outputs:
            self._check_content(output)

    def admit_streamed(self, scp: str, entries: Iterable[str], is_written: bool) -> None:
        """What an scp on a pipe names is known only once the program reads it."""
        for use in self.uses:
            if str(use.value).partition(":")[2] == scp and is_written == bool(use.writes):
                if is_written:
                    self.admit([output for entry in entries for output in _destination(use, entry, contents.RECORD)])
                elif self.replaced:
                    self._spare(use, _named_by(entries))

    def _claim(self, output: _Output) -> None:
        is_device = output.path.exists() and not (output.path.is_file() or output.path.is_dir())
        if output.kind is not _STREAM and not is_device:
            other = self.claimed.setdefault(output.path, output)
            if other is not output:
                raise InputError(
                    f"{output.name} is named twice, for {other.use.label} and for {output.use.label}; "
                    "give each output its own name"
                )
        self.replaced |= {found: output for path in {output.path, *output.at_stake()} if (found := _identity(path))}

    def _spare(self, use: Use, inputs: Iterable[Name]) -> None:
        for name in inputs:
            output = self.replaced.get(_identity(name) or (0, 0))
            if output and output.use.writes and output.use.writes.updates != use.name:
                source = "" if str(use.value) == str(name) else f"{name}, from "
                raise InputError(
                    f"{output.name} is both read and written: {output.use.label} would replace the input "
                    f"{source}{use.label} {use.value}; give the output another name"
                )

    def _check_content(self, output: _Output) -> None:
        path, kind, label = output.path, output.kind, output.use.label
        is_directory = isinstance(kind, DirectoryKind)
        if (path.is_file() if is_directory else path.is_dir()) and kind is not _STREAM:
            found, wanted = ("file", "directory") if is_directory else ("directory", "file")
            raise InputError(f"{output.name} is a {found}, but {label} is a {wanted}; give the output another name")
        if not self._may_replace(output):
            raise InputError(self._objection(output))

    def _may_replace(self, output: _Output) -> bool:
        if output.kind is _STREAM:
            return is_descriptor(output.path) or not any(map(contents.AUDIO.is_in, output.at_stake()))
        return not _needs_note(output) or _is_excused(output) or is_made_by(output.path, self.program)

    def _objection(self, output: _Output) -> str:
        name, path, kind, label = output.name, output.path, output.kind, output.use.label
        if path.is_dir():
            state = f"holds {min(output.at_stake()).relative_to(path)}"
        elif kind.is_in(path) or (kind is UNRECOGNISABLE and not contents.recognise(path)):
            state = "exists"
        else:
            found = contents.recognise(path) or "something else"
            return f"{name} holds {found}, not {kind.name}; give {label} another name, or add it if it was forgotten"
        return (
            f"{name} {state} and is not as {self.program} left it; add {label} if it was forgotten, "
            f"or else give it another name or move {name} away"
        )


def _needs_note(output: _Output) -> bool:
    """Whether there is something to lose, and the content alone does not show that it is an earlier output."""
    return (
        output.kind is not _STREAM
        and bool(output.at_stake())
        and (output.use.may_be_input or not output.kind.is_in(output.path))
    )


def _is_excused(output: _Output) -> bool:
    """A step forgets no output, and must replace those that are damaged or that an earlier release wrote."""
    if not is_in_a_step():
        return False
    if output.path.is_dir() or output.kind.is_in(output.path):
        return True
    if output.kind is UNRECOGNISABLE:
        return not contents.AUDIO.is_in(output.path)
    return not contents.recognise(output.path)


def _outputs(use: Use) -> Iterator[_Output]:
    if not use.writes:
        return
    if not use.is_table:
        _require_plain_name(use, str(file_of(use.value)))
        yield from _destination(use, file_of(use.value), use.writes.kind)
        return
    specifier = parse_wspecifier(str(use.value))
    if specifier.ark is None:
        for entry in _entries(specifier.scp or "-"):
            yield from _destination(use, entry, contents.RECORD)
        return
    yield from _destination(use, specifier.ark, use.writes.kind)
    if specifier.scp is not None:
        yield from _destination(use, specifier.scp, contents.index_of(use.writes.kind))


def _require_plain_name(use: Use, name: str) -> None:
    """system=scores, utt2spk:rank and scp:list are inputs that stand where an output was forgotten."""
    if not is_command(name) and not is_standard(name) and not os.path.exists(name):
        for path in filter(os.path.isfile, _inputs(name, follow=False)):
            raise InputError(f"{name} names the input {path}, but stands in the place of {use.label}; name the output")


def _destination(use: Use, name: Name, kind: Kind) -> list[_Output]:
    if not is_command(name):
        return [_Output.of(use, name, kind)]
    return [_Output.of(use, named_paths(f"{word} |")[0], _STREAM) for word in _REDIRECTION.findall(str(name))]


def _inputs(value: Name, follow: bool) -> Iterator[Name]:
    """Every file that the value may name. With `follow`, also those in an scp that it names."""
    if is_standard(value):
        yield "/dev/stdin"
    elif os.path.isdir(value):
        yield from (value, *(Path(value, name) for name in _READ_LISTS))
    else:
        yield value
    if isinstance(value, Path):
        return
    with suppress(InputError):
        specifier = parse_rspecifier(value)
        yield from _inputs(specifier.name, follow)
        if follow and specifier.is_scp:
            yield from _named_by(_entries(specifier.name))
        return
    if is_command(value):
        for word in named_paths(value.rstrip()):
            if word not in ("", "-", value):
                yield from _inputs(word, follow)
    else:
        yield from (value.partition("=")[2], value.rpartition(":")[0])  # As in system=scores and utt2spk:rank.


def _entries(scp: str) -> Iterator[str]:
    return (line.split(None, 1)[-1] for _, line in (read_lines(scp) if is_file(scp) else ()))


def _named_by(entries: Iterable[str]) -> Iterator[Name]:
    for source in {_without_place(entry) for entry in entries}:
        yield from _inputs(source, follow=False) if is_command(source) else [source]


def _without_place(entry: str) -> str:
    """An scp entry, less its offset and range. It is quicker than parsing, which tells over a million lines."""
    source = entry.rpartition("[")[0] if entry.endswith("]") else entry
    archive, _, offset = source.rpartition(":")
    return archive if offset.isdecimal() else source


def _identity(name: Name) -> FileId | None:
    """None for a pipe or a device, which holds nothing to lose."""
    with suppress(OSError, ValueError):
        status = os.stat(name)
        if stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode):
            return status.st_dev, status.st_ino
    return None


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _last_change(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_ino, status.st_mtime_ns
    return None
