"""Print a digest of the audio of each set of a recipe's data, which changes whenever a recording's content does.

Files that wav.scp commands name are included. If the environment variable SRE_AUDIO_MEMO names a file, each recording's
digest is kept there, and it is read again only after it has been written to or replaced.
"""

from pathlib import Path
from typing import Annotated

from sre.cli import program
from sre.data.digests import text_digest
from sre.data.sets import find_sets
from sre.data.sources import anchored, source_states
from sre.io.datadir import require_files
from sre.io.lists import read_map
from sre.io.streams import write_text


@program
def main(
    data: Path,
    digests_out: str = "-",
    *,
    sets: Annotated[str, "Data directories in <data>, with spaces between; by default a recipe's"] = "",
    relative_to: Annotated[
        Path | None, "Where relative paths in wav.scp start; it is printed after the sets that have any"
    ] = None,
) -> None:
    base = (relative_to or Path()).resolve()
    lists = {}
    for name in sets.split() or find_sets(data):
        require_files(data / name, "wav.scp", "utt2spk")
        lists[name] = read_map(data / name / "wav.scp", rest=True)
    states = source_states({source for sources in lists.values() for source in sources.values()}, base)
    lines = []
    for name, sources in lists.items():
        digest = text_digest("".join(f"{key} {states[sources[key]]}\n" for key in sorted(sources)))
        is_relative = relative_to and any(anchored(source, base) != source for source in sources.values())
        lines.append(f"{name} {digest} {base}\n" if is_relative else f"{name} {digest}\n")
    write_text(digests_out, "".join(lines))


if __name__ == "__main__":
    main()
