"""Copy some utterances of a data directory: by default, <count> of them, evenly spaced.

With --utt-list or --spk-list, leave <count> out. Also called as utils/subset_data_dir.sh.
"""

from collections.abc import Mapping
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Annotated

from sre.cli import program
from sre.data.key_lists import KeyLists
from sre.data.repair import read_complete
from sre.data.selection import durations, spread, whole_speakers
from sre.errors import InputError, first_few
from sre.io.datadir import by_speaker
from sre.io.lists import read_lines


@dataclass(frozen=True)
class Choice:
    utt_list: Annotated[str, "The utterances in the first column of this file"] = ""
    spk_list: Annotated[str, "The speakers in the first column of this file"] = ""
    first: Annotated[bool, "The first <count> utterances"] = False
    last: Annotated[bool, "The last <count> utterances"] = False
    shortest: Annotated[bool, "The shortest <count> utterances"] = False
    per_spk: Annotated[bool, "At most <count> utterances of each speaker"] = False
    speakers: Annotated[bool, "Whole speakers, until there are <count> utterances"] = False

    def __post_init__(self) -> None:
        if sum(map(bool, astuple(self))) > 1:
            raise InputError("several ways to choose utterances were given; keep one")


@program
def main(source: Path, *rest: Annotated[str, "[<count>] <destination>"], choice: Choice) -> None:
    id_list = choice.utt_list or choice.spk_list
    if len(rest) != (1 if id_list else 2) or not (id_list or (rest[0].isdecimal() and int(rest[0]) > 0)):
        raise InputError("expected <source> <count> <destination>, with a count above 0, or a list and no count")
    destination = Path(rest[-1])
    lists = read_complete(source)
    if id_list:
        keys = _listed(id_list, source, lists.owners()["utterance" if choice.utt_list else "speaker"])
    else:
        keys = _counted(source, lists, int(rest[0]), choice)
    lists.only(keys).write(destination)


def _listed(id_list: str, source: Path, id_of: Mapping[str, str]) -> list[str]:
    wanted = {line.split()[0] for _, line in read_lines(id_list)}
    if unknown := sorted(wanted.difference(id_of.values())):
        raise InputError(
            f"{id_list}: {len(unknown)} id(s) are not in {source / 'utt2spk'} ({first_few(unknown)}); "
            "correct them, or remove them with utils/filter_scp.pl"
        )
    if not wanted:
        raise InputError(f"{id_list} is empty; list one id a line")
    return [key for key, name in id_of.items() if name in wanted]


def _counted(source: Path, lists: KeyLists, count: int, choice: Choice) -> list[str]:
    if choice.per_spk:
        return [key for keys in by_speaker(lists.utt2spk).values() for key in spread(sorted(keys), count)]
    keys = sorted(lists.utt2spk)
    if count > len(keys):
        raise InputError(f"{source} has only {len(keys)} utterances; ask for no more than that")
    if choice.speakers:
        return whole_speakers(lists.utt2spk, count)
    if choice.shortest:
        return sorted(keys, key=durations(source, lists).__getitem__)[:count]
    return keys[:count] if choice.first else keys[-count:] if choice.last else spread(keys, count)


if __name__ == "__main__":
    main()
