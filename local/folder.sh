#!/usr/bin/env bash
# Write data directories for your own recordings.
#
# Usage: local/folder.sh --corpus-dir DIR|CSV [options] <out-dir>
#   --corpus-dir DIR|CSV    a folder of <speaker>/[<session>/]<audio>; one Kaldi data directory; or a CSV file with the
#                           columns path, speaker and optionally session, gender, channel, side, set, use, start and end
#   --skip-bad-audio true   leave out files that cannot be read, and stretches past the end of their file
#   --dev-speakers N, --eval-speakers N, --max-trials N, --train-seconds S, --enroll-seconds S, --test-seconds S
#                           see sre-prepare-corpus --help

# shellcheck source=local/common.sh
. "$(dirname "$0")/common.sh"

# shellcheck source=utils/parse_options.sh
. parse_options.sh
[ $# -eq 1 ] || usage
[ -n "$corpus_dir" ] || die "give --corpus-dir: a folder of <speaker>/[<session>/]<audio>, a CSV file or a data directory"
corpus_dir=$(users_path "$corpus_dir")
[ -e "$corpus_dir" ] || die "$corpus_dir: no such folder or file; check --corpus-dir"
out=$(claim_output "$1" "$corpus_dir")

prepare_corpus "$corpus_dir" "$out"
