"""Print the size, modification time and path of every audio file of a recipe's data.

Files that wav.scp commands name are included. The output changes whenever a recording does.
"""

from pathlib import Path
from typing import Annotated

from sre.cli import program
from sre.data.sets import find_sets
from sre.data.sources import audio_state
from sre.io.datadir import require_files
from sre.io.lists import read_map
from sre.io.streams import write_text


@program
def main(
    data: Path, out: str = "-", *, relative_to: Annotated[Path, "Where relative paths in wav.scp start"] = Path()
) -> None:
    sources: list[str] = []
    for name in find_sets(data):
        require_files(data / name, "wav.scp", "utt2spk")
        sources += read_map(data / name / "wav.scp", rest=True).values()
    write_text(out, audio_state(sources, relative_to.resolve()))


if __name__ == "__main__":
    main()
