#!/usr/bin/env bash
# Choose model sizes that the training data can support, print them, and write them to <sizes.tsv>.
#
# Usage: steps/choose_sizes.sh [--sizes auto|paper] <conf> <data-root> <train.seconds> <sizes.tsv>

# shellcheck source=steps/common.sh
. "$(dirname "$0")/common.sh"

sizes=auto
# shellcheck source=utils/parse_options.sh
. parse_options.sh
[ $# -eq 4 ] || usage

stamp=$(dirname -- "$4")/.sizes.stamp
if stale "$stamp" "$sizes" "$1" "$2"/train_*/utt2spk "$3" -- "$4"; then
  sre-choose-sizes --print-args=false --sizes="$sizes" -- "$@" >&2
  finished "$stamp"
fi
