"""Turn a folder of recordings, a CSV file that lists them or one Kaldi data directory into directories with trials.

A folder holds <speaker>/[<session>/]<audio>. A CSV file has a header, the columns path and speaker, and optionally
session, gender, channel, side, set, use, start and end. In a data directory each recording is a session. Speakers are
split into train, dev and eval; enrolment and test never share a session. Lists of an earlier run that are no longer
made are removed from <out-dir>.
"""

from pathlib import Path
from typing import Annotated

from sre.cli import program
from sre.corpora.output import refuse_inside, write_corpus
from sre.corpora.protocol import ProtocolOptions, build_corpus
from sre.corpora.reader import read_recordings
from sre.errors import InputError


@program
def main(
    corpus: Annotated[Path, "<folder|csv|data-dir>"],
    out_dir: Path,
    *,
    options: ProtocolOptions,
    relative_to: Annotated[Path, "Where to look first for the relative paths of a wav.scp"] = Path(),
    skip_bad_audio: Annotated[bool, "Leave out unreadable files, and stretches past the end of a file"] = False,
) -> None:
    refuse_inside(out_dir, corpus)
    recordings, notices = read_recordings(corpus, out_dir, relative_to=relative_to, skip_bad_audio=skip_bad_audio)
    try:
        split = build_corpus(recordings, options)
    except InputError as error:
        raise InputError(f"{corpus}: {error}") from None
    seconds = {r.utterance.source: r.seconds for r in recordings if r.utterance.end is None}
    print(write_corpus(out_dir, split, seconds, notices))


if __name__ == "__main__":
    main()
