#!/usr/bin/env bash
# JSV: a linear SVM on JFA supervectors, computed in the space of the speaker factors, and T-norm.
#
# Usage: steps/subsystems/jsv.sh [--gender male|female] [--cohort-size N] <data-root> <ubm> <jfa> <factors-dir> <dir>

# shellcheck source=steps/subsystems/common.sh
. "$(dirname "$0")/common.sh"

# shellcheck source=utils/parse_options.sh
. parse_options.sh
[ $# -eq 5 ] || usage
data=$1 ubm=$2 jfa=$3 factors=$4 dir=$5

train_model "$dir/supervector.mdl" sre-make-supervector-transform --jfa="$jfa" "$ubm"
train_model "$dir/final.mdl" sre-make-svm-backend --transform="$dir/supervector.mdl" \
  "$(list background)/spk2utt" "scp:$factors/train.scp"
score "$factors" "$dir" all --norm t
