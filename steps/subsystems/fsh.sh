#!/usr/bin/env bash
# FSH: a Fishvoice projection of speaker factors for each channel group, cosine scoring, and TZ-norm.
#
# Usage: steps/subsystems/fsh.sh [options] <data-root> <factors-dir> <dir>
#   --train-on all|telephone|microphone    use one projection, from this part of the list, for every trial
#   --gender male|female, --cohort-size N

# shellcheck source=steps/subsystems/common.sh
. "$(dirname "$0")/common.sh"

train_on=
# shellcheck source=utils/parse_options.sh
. parse_options.sh
[ $# -eq 3 ] || usage
data=$1 factors=$2 dir=$(make_dir "$3")

if [ -n "$train_on" ]; then echo all; else channel_groups fsh; fi >"$dir/branches"
for group in $(<"$dir/branches"); do
  train_model "$dir/$group/fishvoice.mdl" sre-train-fishvoice \
    "$(list fsh "${train_on:-$group}")/spk2utt" "scp:$factors/train.scp"
  train_model "$dir/$group/final.mdl" sre-make-cosine-backend "$dir/$group/fishvoice.mdl"
  score "$factors" "$dir/$group" "$group" --norm tz
done
