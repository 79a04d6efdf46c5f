"""Cut each utterance's features into pieces, as further training examples of its speaker.

The method shuffle is UP-AVR: shuffle the frames, split them evenly, and repeat. The method
contiguous cuts consecutive pieces. Pieces are named <utterance>-part<N>. Only the utterances
of <utt2spk> are read.
"""

from typing import Annotated, Literal

from sre.cli import program
from sre.errors import InputError
from sre.features.partition import contiguous_parts, shuffled_parts
from sre.io.fingerprints import table_fingerprint
from sre.io.lists import read_map, write_map
from sre.io.tables import WHOLE, Part, TableWriter, read_table
from sre.progress import progress

MAX_PIECES = 10_000


@program
def main(
    feats_rspecifier: str,
    utt2spk: str,
    feats_wspecifier: str,
    utt2spk_out: str,
    *,
    method: Annotated[Literal["shuffle", "contiguous"], "How frames are dealt to the pieces"] = "shuffle",
    num_parts: Annotated[int, "Pieces in each split"] = 4,
    repeats: Annotated[int, "Number of shuffles"] = 1,
    piece_frames: Annotated[int, "In place of --num-parts, make pieces of about this many frames"] = 0,
    keep_whole: Annotated[bool, "Also write each whole utterance, under its own name"] = True,
    part: Part = WHOLE,
) -> None:
    if min(num_parts, repeats) < 1 or piece_frames < 0 or num_parts * repeats > MAX_PIECES:
        raise InputError(f"--num-parts, --repeats and --piece-frames must be positive, for at most {MAX_PIECES} pieces")
    if method == "contiguous" and repeats > 1:
        raise InputError("contiguous pieces are the same each time; leave out --repeats")
    speakers, owners = read_map(utt2spk), {}
    if not speakers:
        raise InputError(f"{utt2spk} is empty; list the utterances to partition")
    with TableWriter(feats_wspecifier, table_fingerprint(feats_rspecifier)) as writer:
        for key, feats in progress(read_table(feats_rspecifier, part, speakers)):
            count = max(1, round(len(feats) / piece_frames)) if piece_frames else num_parts
            pieces = {key: feats} if keep_whole else {}
            if count > 1 or not keep_whole:  # A single piece would only repeat the whole.
                cut = shuffled_parts(feats, count, repeats) if method == "shuffle" else contiguous_parts(feats, count)
                pieces |= {f"{key}-part{number}": piece for number, piece in enumerate(cut, 1)}
            for name, piece in sorted(pieces.items()):
                writer.write(name, piece)
                owners[name] = speakers[key]
    write_map(utt2spk_out, dict(sorted(owners.items())))


if __name__ == "__main__":
    main()
