"""Turn a folder of recordings, or a CSV file that lists them, into data directories with trials.

A folder holds <speaker>/[<session>/]<audio>. A CSV file has a header, the columns path and speaker, and optionally
session, gender, channel, side, set and use. Speakers are split into train, dev and eval; enrolment and test never share
a session. Lists of an earlier run that are no longer made are removed from <out-dir>.
"""

from pathlib import Path
from typing import Annotated

from sre.cli import program
from sre.corpora.catalogue import read_catalogue
from sre.corpora.output import refuse_inside, write_corpus
from sre.corpora.protocol import ProtocolOptions, build_corpus
from sre.corpora.recordings import measure, recordings_of, refuse_bad_audio
from sre.corpora.sides import with_sides
from sre.errors import InputError


@program
def main(
    folder_or_csv: Path,
    out_dir: Path,
    *,
    options: ProtocolOptions,
    skip_bad_audio: Annotated[bool, "Leave out files that cannot be read, instead of stopping"] = False,
) -> None:
    refuse_inside(out_dir, folder_or_csv)
    entries = read_catalogue(folder_or_csv)
    seconds, problems = measure([entry.path for entry in entries], out_dir / "durations.json")
    usable, unclear = with_sides([entry for entry in entries if entry.path in seconds], out_dir / "sides.json")
    notices = refuse_bad_audio(problems + unclear, skip_bad_audio)
    recordings = recordings_of(usable, seconds, out_dir / "links")
    if not any(entry.session for entry in entries):
        notices.append(
            "No sessions were given, so each file counts as one. If a speaker's files come from one sitting, "
            "the error rates are too good."
        )
    try:
        corpus = build_corpus(recordings, options)
    except InputError as error:
        raise InputError(f"{folder_or_csv}: {error}") from None
    print(write_corpus(out_dir, corpus, {r.utterance.source: r.seconds for r in recordings}, notices))


if __name__ == "__main__":
    main()
