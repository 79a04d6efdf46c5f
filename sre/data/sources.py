"""The files behind wav.scp values, and whether they have changed."""

import glob
import os
import re
import shlex
from collections.abc import Callable, Iterable
from functools import cache
from itertools import pairwise
from pathlib import Path

from sre.data.digests import audio_digests
from sre.io.streams import split_offset

# shlex would take seconds over a large wav.scp, and this is read at the start of every run.
_QUOTED = re.compile(r"""\\(.)|'([^']*)'|"([^"]*)\"""")
_WORD = re.compile(r"""(?:[^\s|;&<>()'"\\]+|\\.|'[^']*'|"[^"]*")+""")
_SHELL_SYNTAX = re.compile(r"[\s|;&<>]")
_EXPANDING = re.compile(r"[$~*?\[]")

Piece = tuple[str, list[str]]  # Some of a source's text, and the files that stand with it.
WordPieces = Callable[[str, str], list[Piece]]


def named_paths(source: str) -> list[str]:
    """The path itself or, for a command, every word that could be one."""
    if not source.endswith("|"):
        return [source]
    words = [_unquoted(word) for word in _WORD.findall(source)]
    return words + [word.partition("=")[2] for word in words if "=" in word]


def anchored(source: str, base: Path) -> str:
    """The source, made to mean from any working directory what it means from `base`."""
    if not source.endswith("|"):
        return source if source.startswith("/") else os.path.join(base, source)
    if any(not path.startswith("/") and os.path.isfile(os.path.join(base, path)) for path in named_paths(source)):
        return f"cd {shlex.quote(str(base))} && {source}"
    return source


def audio_state(sources: Iterable[str], base: Path) -> str:
    """A line for each source, which tells its content."""
    sources = list(sources)
    states = source_states(set(sources), base)
    return "".join(f"{states[source]}\n" for source in sources)


def source_states(sources: Iterable[str], base: Path) -> dict[str, str]:
    """Each source with digests in place of its files' paths, so that it says what the audio is and not where."""
    word_pieces = cache(_word_pieces)  # Commands share most of their words.
    pieces = {source: _pieces(source, str(base), word_pieces) for source in sources}
    digests = audio_digests({path for parts in pieces.values() for _, paths in parts for path in paths})
    return {
        source: " ".join(text + "".join(digests[path] for path in paths) for text, paths in parts)
        for source, parts in pieces.items()
    }


def _pieces(source: str, directory: str, word_pieces: WordPieces) -> list[Piece]:
    if source.endswith("|"):
        return _command_pieces(source, directory, word_pieces)
    if os.path.isfile(path := os.path.join(directory, source)):
        return [("", [path])]
    archive, offset = split_offset(path)
    return [(f"{offset}:", [archive]) if os.path.isfile(archive) else (source, [])]


def _command_pieces(command: str, directory: str, word_pieces: WordPieces) -> list[Piece]:
    pieces: list[Piece] = [(_WORD.sub("w", command), [])]
    for previous, quoted in pairwise(["", *_WORD.findall(command)]):
        pieces += word_pieces(quoted, directory)
        if previous == "cd":
            directory = os.path.join(directory, _expanded(_unquoted(quoted)))
    return pieces


def _word_pieces(quoted: str, directory: str) -> list[Piece]:
    """A file's name stays, since programs tell formats by it."""
    word = _unquoted(quoted)
    if files := _files_of(word, directory):
        return [(os.path.basename(word), files)]
    option, _, value = word.partition("=")
    if value and (files := _files_of(value, directory)):
        return [(f"{option}={os.path.basename(value)}", files)]
    if word != quoted and _SHELL_SYNTAX.search(word):  # As after `sh -c`.
        return _command_pieces(word, directory, _word_pieces)
    return [(quoted, [])]


def _files_of(word: str, directory: str) -> list[str]:
    if os.path.isfile(path := os.path.join(directory, word)):
        return [path]
    if not _EXPANDING.search(word):
        return []
    return sorted(filter(os.path.isfile, glob.glob(os.path.join(glob.escape(directory), _expanded(word)))))


def _expanded(word: str) -> str:
    return os.path.expandvars(os.path.expanduser(word))


def _unquoted(word: str) -> str:
    return _QUOTED.sub(lambda match: match[match.lastindex or 0], word)
