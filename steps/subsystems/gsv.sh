#!/usr/bin/env bash
# GSV: MAP supervectors, NAP by channel group, a linear SVM, and T-norm.
#
# Usage: steps/subsystems/gsv.sh [options] <data-root> <ubm> <stats-dir> <dir>
#   --telephone-corank N, --microphone-corank N    16 and 128; a list that mixes both takes the second
#   --relevance R, --gender male|female, --cohort-size N

# shellcheck source=steps/subsystems/common.sh
. "$(dirname "$0")/common.sh"

telephone_corank=16
microphone_corank=128
relevance=16
# shellcheck source=utils/parse_options.sh
. parse_options.sh
[ $# -eq 4 ] || usage
data=$1 ubm=$2 stats=$3 dir=$4

train_model "$dir/supervector.mdl" sre-make-supervector-transform --relevance="$relevance" "$ubm"
channel_groups nap >"$dir/branches"
for group in $(<"$dir/branches"); do
  corank=$microphone_corank
  if [[ $group == telephone || ! -s $(list nap microphone)/utt2spk ]]; then corank=$telephone_corank; fi
  train_model "$dir/$group/nap.mdl" sre-train-nap --corank="$corank" --transform="$dir/supervector.mdl" \
    "$(list nap "$group")/spk2utt" "scp:$stats/train.scp"
  train_model "$dir/$group/final.mdl" sre-make-svm-backend --transform="$dir/$group/nap.mdl" \
    "$(list background)/spk2utt" "scp:$stats/train.scp"
  score "$stats" "$dir/$group" "$group" --norm t
done
