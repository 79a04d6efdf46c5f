"""The data directories that make up a recipe's data."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from sre.errors import InputError
from sre.io.datadir import Utterance

Sets = Mapping[str, Sequence[Utterance]]

PHASES = ("dev", "eval")
SETS = ("train", "dev_enroll", "dev_test", "eval_enroll", "eval_test")
ROLES = ("ubm", "v", "u_tel", "u_mic", "u_interview", "nap", "fsh", "background", "znorm", "tnorm")
ROLE_SETS = tuple(f"train_{role}" for role in ROLES)


def find_sets(data: Path) -> list[str]:
    """The five sets, which must all be there, and the role lists that are."""
    if not data.is_dir():
        raise InputError(f"{data}: no such directory; it should hold the data directories {', '.join(SETS)}")
    if missing := [name for name in SETS if not (data / name).is_dir()]:
        raise InputError(
            f"{data} has no {', '.join(missing)}; a recipe needs the data directories {', '.join(SETS)} "
            "(to have them made from a folder of recordings or from one data directory, use --corpus folder)"
        )
    # A broken link must be an error, not a list that is passed over.
    return [*SETS, *(name for name in ROLE_SETS if (data / name).exists() or (data / name).is_symlink())]
