"""A list of audio files and who speaks in them: found in a folder, or read from and written to a CSV file."""

import csv
import io
import logging
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass, fields, replace
from pathlib import Path

from sre.errors import InputError, first_few
from sre.io.datadir import CHANNEL_NAMES, GENDER_NAMES, update_text
from sre.io.streams import open_file

log = logging.getLogger(__name__)

AUDIO_SUFFIXES = (".wav", ".flac", ".ogg", ".opus", ".mp3", ".sph", ".aif", ".aiff")
MAX_CSV_BYTES = 1 << 30

_UNSUPPORTED_SUFFIXES = (".m4a", ".mp4", ".aac", ".wma", ".amr", ".webm", ".3gp", ".gsm", ".au", ".pcm", ".raw")
_HEADER_WITHIN_LINES = 30
_HEADINGS = {
    **dict.fromkeys(("file", "filename", "filepath", "audio", "wav"), "path"),
    **dict.fromkeys(("speakerid", "speakername", "spk"), "speaker"),
    "sessionid": "session",
    "sex": "gender",
}
_CHOICES = {
    "gender": GENDER_NAMES,
    "channel": {**CHANNEL_NAMES, "telephone": "tel", "mobile": "cellular", "microphone": "mic"},
    "side": {"a": "A", "b": "B"},
    "set": {"train": "train", "dev": "dev", "eval": "eval"},
    "use": {"enroll": "enroll", "enrol": "enroll", "test": "test"},
}


@dataclass(frozen=True, slots=True)
class Entry:
    """One row of the CSV. An empty field is unknown, or left to the protocol."""

    path: Path
    speaker: str
    session: str = ""
    gender: str = ""
    channel: str = ""
    side: str = ""
    set: str = ""
    use: str = ""


COLUMNS = [field.name for field in fields(Entry)]


def read_catalogue(source: Path) -> list[Entry]:
    """The entries of a folder or a CSV file, with absolute paths."""
    source = source.absolute()
    entries = _scan_folder(source) if source.is_dir() else _read_csv(source)
    return sorted(entries, key=lambda entry: (entry.speaker, str(entry.path), entry.side))


def write_catalogue(path: Path, entries: Iterable[Entry]) -> None:
    """Audio below the CSV file's folder is named from there, so that the two can be moved together."""
    folder = path.absolute().parent
    rows = (replace(e, path=e.path.relative_to(folder)) if e.path.is_relative_to(folder) else e for e in entries)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([COLUMNS, *map(astuple, rows)])
    update_text(path, text.getvalue())


def walk_files(directory: Path, above: frozenset[str] = frozenset()) -> Iterator[Path]:
    """The files of a tree, but for hidden ones. Links are followed unless they lead in a circle."""
    real = os.path.realpath(directory)
    if real in above:
        return
    for item in sorted(os.scandir(directory), key=lambda item: item.name):
        if item.name.startswith(".") or item.name == "__MACOSX":
            continue
        if item.is_dir():
            yield from walk_files(Path(item), above | {real})
        else:
            yield Path(item)


def _scan_folder(folder: Path) -> list[Entry]:
    entries, loose, unsupported = [], [], []
    for path in walk_files(folder):
        *folders, name = path.parts[len(folder.parts) :]
        if name.lower().endswith(_UNSUPPORTED_SUFFIXES):
            unsupported.append(str(path))
        elif name.lower().endswith(AUDIO_SUFFIXES):
            if folders:
                entries.append(Entry(path, *folders[:2]))
            else:
                loose.append(name)
    if unsupported:
        log.warning("left out %d file(s) in unsupported formats: %s", len(unsupported), first_few(unsupported, 3))
    if loose:
        log.warning("left out %d file(s) that are in no speaker's folder: %s", len(loose), first_few(loose))
    if not entries:
        raise InputError(
            f"{folder}: no {', '.join(AUDIO_SUFFIXES)} files in its subfolders; arrange the recordings as "
            "<speaker>/[<session>/]<audio>, or name a CSV file that lists them"
        )
    return entries


def _read_csv(path: Path) -> list[Entry]:
    entries: list[Entry] = []
    first_seen: dict[tuple[str, ...], tuple[int, str]] = {}
    for number, row in _rows(path):
        place = f"{path}, line {number}"
        entry = _parse_row(place, row, path.parent)
        earlier, _ = first_seen.setdefault((os.path.normpath(entry.path), entry.side or "A"), (number, ""))
        if earlier != number:
            raise InputError(f"{place}: {entry.path} is already on line {earlier}; list each recording once")
        facts = [("gender", "speaker", ""), ("set", "speaker", ""), ("use", "session", entry.session or str(number))]
        for column, owner, session in facts:
            if value := getattr(entry, column):
                earlier, other = first_seen.setdefault((column, entry.speaker, session), (number, value))
                if other != value:
                    raise InputError(
                        f"{place}: the {column} of {entry.speaker} is '{value}', but '{other}' on line {earlier}; "
                        f"give each {owner} one {column}"
                    )
        entries.append(entry)
    if not entries:
        raise InputError(f"{path}: no rows below the header; add one for each recording")
    spellings: dict[str, str] = {}
    for speaker in sorted({entry.speaker for entry in entries}):
        if (other := spellings.setdefault(speaker.casefold(), speaker)) != speaker:
            log.warning("%s: '%s' and '%s' count as two speakers; spell them alike if not", path, other, speaker)
    return entries


def _parse_row(place: str, row: dict[str, str], folder: Path) -> Entry:
    for column in ("path", "speaker"):
        if not row.get(column):
            raise InputError(f"{place}: the {column} is empty; every row needs a path and a speaker")
    for column, choices in _CHOICES.items():
        if value := row.get(column):
            if value.lower() not in choices:
                raise InputError(f"{place}: unknown {column} '{value}'; leave it empty or use {', '.join(choices)}")
            row[column] = choices[value.lower()]
    written = row.pop("path")
    path = folder / written
    if "\\" in written and not os.path.exists(path):
        path = folder / written.replace("\\", "/")
    return Entry(path, **{column: _tidy(cell) for column, cell in row.items()})


def _tidy(text: str) -> str:
    """Text that looks the same becomes the same."""
    return re.sub(r"[\s\0\u200b\ufeff]+", " ", unicodedata.normalize("NFC", text)).strip()


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """The line number and the known cells of each row below the header."""
    with open_file(path) as stream:
        content = stream.read(MAX_CSV_BYTES + 1)
    if len(content) > MAX_CSV_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_CSV_BYTES >> 30} GiB; is it a CSV file?")
    try:
        lines = list(io.StringIO(content.decode("utf-8-sig"), newline=None))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text; save it as 'CSV UTF-8'") from None
    above, delimiter, headings = _find_header(path, lines)
    reader = csv.reader(lines[above:], delimiter=delimiter, skipinitialspace=True, strict=True)
    done = above
    try:
        for cells in ([cell.strip() for cell in row] for row in reader):
            if any(cells[len(headings) :]):
                raise csv.Error(f"more cells than the header has, as when a cell holds '{delimiter}'")
            if any(cells) and [_heading(cell) for cell in cells[:2]] != headings[:2]:
                yield done + 1, {name: cell for name, cell in zip(headings, cells) if name in COLUMNS}
            done = above + reader.line_num
    except csv.Error as error:
        raise InputError(f"{path}, line {done + 1}: {error}; check the quotes") from None


def _find_header(path: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    """The header's line number, the delimiter that it uses, and its columns."""
    for number, line in enumerate(lines[:_HEADER_WITHIN_LINES], 1):
        for delimiter in ",;\t":
            headings = [_heading(cell) for cell in line.split(delimiter)]
            if "path" in headings and "speaker" in headings:
                if repeated := [name for name in COLUMNS if headings.count(name) > 1]:
                    raise InputError(f"{path}, line {number}: two columns give the {repeated[0]}; rename one")
                if unknown := [name for name in headings if name and name not in COLUMNS]:
                    log.warning("%s: ignoring the columns %s (known: %s)", path, first_few(unknown), ", ".join(COLUMNS))
                return number, delimiter, headings
    raise InputError(
        f"{path}: no header row; start the file with a line such as 'path,speaker,session,gender,channel' "
        "(the last three are optional)"
    )


def _heading(cell: str) -> str:
    name = re.sub(r"[\W_]", "", cell.lower())
    return _HEADINGS.get(name, name)
