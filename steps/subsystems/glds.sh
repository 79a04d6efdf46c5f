#!/usr/bin/env bash
# GLDS-SVM: third-order expansions, an SVM for each speaker, and T-norm.
#
# Usage: steps/subsystems/glds.sh [--background-size N] [--cohort-size N] <data-root> <feats-dir> <dir>

# shellcheck source=steps/subsystems/common.sh
. "$(dirname "$0")/common.sh"

background_size=4000
# shellcheck source=utils/parse_options.sh
. parse_options.sh
[ $# -eq 3 ] || usage
data=$1 feats=$2 dir=$3
background=(--max-recordings="$background_size" "$(list background)/spk2utt")

train_model "$dir/glds.mdl" sre-train-glds "${background[@]}" "scp:$feats/train.scp"
"$steps/apply_model.sh" --nj "$nj" --cmd "$cmd" "$dir/glds.mdl" "$feats" "$dir/vectors"
train_model "$dir/final.mdl" sre-make-svm-backend "${background[@]}" "scp:$dir/vectors/train.scp"
score "$dir/vectors" "$dir" all --norm t
