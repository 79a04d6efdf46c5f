#!/usr/bin/env bash
# JSF: a cosine-kernel SVM on speaker factors, and T-norm.
#
# Usage: steps/subsystems/jsf.sh [--gender male|female] [--cohort-size N] <data-root> <factors-dir> <dir>

# shellcheck source=steps/subsystems/common.sh
. "$(dirname "$0")/common.sh"

# shellcheck source=utils/parse_options.sh
. parse_options.sh
[ $# -eq 3 ] || usage
data=$1 factors=$2 dir=$3

train_model "$dir/final.mdl" sre-make-svm-backend --kernel=cosine "$(list background)/spk2utt" "scp:$factors/train.scp"
score "$factors" "$dir" all --norm t
