#!/usr/bin/env bash
# GMM-UBM: MAP-adapted means, scored on each frame's best Gaussians.
#
# Usage: steps/subsystems/gmm_ubm.sh [--route ROUTE] [--relevance R] [--top-n N] <data-root> <ubm> <feats-dir> <dir>

# shellcheck source=steps/subsystems/common.sh
. "$(dirname "$0")/common.sh"

route=all
relevance=16
top_n=20
# shellcheck source=utils/parse_options.sh
. parse_options.sh
[ $# -eq 4 ] || usage
data=$1 ubm=$2 feats=$3 dir=$4

train_model "$dir/final.mdl" sre-make-gmm-backend --relevance="$relevance" --top-n="$top_n" "$ubm"
score "$feats" "$dir" "$route"
