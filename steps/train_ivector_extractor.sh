#!/usr/bin/env bash
# Train an i-vector extractor on Baum-Welch statistics, and write <dir>/final.mdl.
#
# Usage: steps/train_ivector_extractor.sh [options] <stats.scp> <list-dir> <dir>
#
# The list directory's utt2spk names the training recordings.
#   --rank N                      Dimension of the i-vectors (200)
#   --num-iters N                 Passes of EM (3)
#   --num-start-iters N           Passes of randomised PCA before them (2)
#   --min-recordings-per-job N    With too few recordings for two jobs, one process does everything (6000)
#   --nj N, --cmd CMD

# shellcheck source=steps/common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=steps/factors_common.sh
. "$(dirname "$0")/factors_common.sh"

rank=200
# shellcheck source=utils/parse_options.sh
. parse_options.sh
[ $# -eq 3 ] || usage

before=("--rank=$rank" "--utt2spk=$2/utt2spk" "scp:$1")
after=()
dir=$(make_dir "$3")
train_factors ivector-extractor "$1" "$dir" "$2/utt2spk"
