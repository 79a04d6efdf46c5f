"""List a LibriSpeech tree, or download and list it, as a CSV file for sre-prepare-corpus.

With a train part, the dev parts become dev and the test parts eval; otherwise the speakers are left to be split.
An interrupted download resumes, and each archive is checked against the server's md5sum.txt.
"""

from pathlib import Path
from typing import Annotated

from sre.cli import program
from sre.corpora.catalogue import write_catalogue
from sre.corpora.download import download_parts
from sre.corpora.librispeech import find_root, list_librispeech, parse_parts
from sre.errors import InputError

_USUAL_PARTS = "train-clean-100,dev-clean,dev-other,test-clean,test-other"


@program
def main(
    librispeech_dir: Path,
    csv_out: Path,
    *,
    parts: Annotated[str, f"Parts to use; by default all that are there or, with --download, {_USUAL_PARTS}"] = "",
    download: Annotated[bool, "Fetch the parts that are missing"] = False,
    url: Annotated[str, "OpenSLR's folder of archives, or a mirror's"] = "https://www.openslr.org/resources/12",
    max_utterances: Annotated[int, "Keep at most this many of a reader, from all chapters in turn; 0 keeps all"] = 0,
) -> None:
    if max_utterances < 0:
        raise InputError("--max-utterances must not be negative")
    root = find_root(librispeech_dir.absolute())
    chosen = parse_parts(parts or (_USUAL_PARTS if download else ""))
    if download:
        download_parts(url.rstrip("/"), chosen, root)
    write_catalogue(csv_out, list_librispeech(root, chosen, max_utterances))


if __name__ == "__main__":
    main()
