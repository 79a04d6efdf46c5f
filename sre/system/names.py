"""The names of enrolled speakers."""

import unicodedata

from sre.errors import InputError

UNKNOWN = "unknown"
MAX_NAME_CHARACTERS = 200
# Persian and the scripts of India spell with the joiners. The rest are unseen marks that come with pasted text.
_UNSEEN = dict.fromkeys(map(ord, "\u200c\u200d\u200b\u200e\u200f\u061c\u180e\u2060\ufeff\u00ad"))


def clean_name(name: str) -> str:
    """The name as it is stored and shown."""
    name = unicodedata.normalize("NFC", name).strip()
    is_printable = all(c.isprintable() or unicodedata.category(c) == "Zs" for c in name.translate(_UNSEEN))
    if not name_key(name) or not is_printable or len(name) > MAX_NAME_CHARACTERS:
        raise InputError(f"{name[:80]!r} cannot be a name; use 1 to {MAX_NAME_CHARACTERS} printable characters")
    if name.casefold() == UNKNOWN:
        raise InputError(f"'{name}' is the answer for a stranger, so it cannot be a name; choose another")
    return name


def name_key(name: str) -> str:
    """The same for names that differ only in case, in spaces, in the width of letters or in what cannot be seen."""
    folded = unicodedata.normalize("NFKD", name.translate(_UNSEEN)).casefold()
    return " ".join(unicodedata.normalize("NFKC", folded).split())
