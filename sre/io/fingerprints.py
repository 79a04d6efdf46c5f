"""What a table was made with. It lies beside the archive, in `<archive>.fingerprint`."""

import json
import os
from pathlib import Path

import xxhash

from sre.errors import InputError
from sre.io.lists import read_map
from sre.io.specifiers import parse_rspecifier, split_range
from sre.io.streams import Name, is_file, split_offset, write_text

FORMAT_VERSION = 1
REQUIRED_VARIABLE = "SRE_REQUIRE_FINGERPRINTS"  # The steps set it.


def is_in_a_step() -> bool:
    return bool(os.environ.get(REQUIRED_VARIABLE))


def fingerprint_of(*parts: object) -> str:
    """A digest of anything that JSON can hold."""
    return xxhash.xxh3_128_hexdigest(json.dumps(parts, sort_keys=True).encode())


def write_fingerprint(archive: str, fingerprint: str, digest: str) -> None:
    """`digest` is that of the archive's content, by which the steps tell whether it has changed."""
    if not is_file(archive):
        return
    if fingerprint:
        record = {"format_version": FORMAT_VERSION, "fingerprint": fingerprint, "bytes": os.path.getsize(archive)}
        write_text(_beside(archive), json.dumps(record | {"digest": digest}) + "\n")
    else:
        _beside(archive).unlink(missing_ok=True)


def table_fingerprint(rspecifier: str) -> str:
    """The fingerprint of a table's archives, or "" if they have none. An scp file keeps it however it is filtered."""
    specifier = parse_rspecifier(rspecifier)
    if not is_file(specifier.name):
        return ""
    archives = {specifier.name}
    if specifier.is_scp:
        archives = {split_offset(split_range(entry)[0])[0] for entry in read_map(specifier.name, rest=True).values()}
    found = {_archive_fingerprint(archive): archive for archive in sorted(archives) if is_file(archive)}
    if (unmarked := found.pop("", None)) and is_in_a_step():
        raise InputError(
            f"{unmarked} has no fingerprint beside it; make it again, or name its source with "
            "sre-copy-feats --fingerprint=NAME"
        )
    if len(found) > 1:
        first, second, *_ = found.values()
        raise InputError(f"{specifier.name} mixes {first} and {second}, which were made differently; make them alike")
    return next(iter(found), "")


def check_fingerprint(table_name: str, found: str, expected: str, model_path: Name) -> None:
    if found and expected and found != expected:
        raise InputError(
            f"{table_name} was made with another front end or model ({found[:8]}) than {model_path} needs "
            f"({expected[:8]}); make the table again, or train the model on it"
        )


def _beside(archive: str) -> Path:
    return Path(os.path.realpath(archive) + ".fingerprint")


def _archive_fingerprint(archive: str) -> str:
    path = _beside(archive)
    if not path.exists():
        return ""
    try:
        record = json.loads(path.read_bytes())
        if record["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path} was written by a later release; upgrade sre")
        # Another size means that some other program has since written over the archive, or that it was cut.
        return str(record["fingerprint"]) if record["bytes"] == os.path.getsize(archive) else ""
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged; make the table again") from None
