#!/usr/bin/env bash
# For i-vectors or other embeddings: WCCN, length normalisation, LDA, PLDA, and adaptive S-norm.
#
# Usage: steps/subsystems/plda.sh [--lda-dim N] [--cohort-size N] [--top N] <data-root> <vectors-dir> <dir>

# shellcheck source=steps/subsystems/common.sh
. "$(dirname "$0")/common.sh"

lda_dim=400
cohort_size=4000
top=200
# shellcheck source=utils/parse_options.sh
. parse_options.sh
[ $# -eq 3 ] || usage
data=$1 vectors=$2 dir=$3
training=("$(list default)/spk2utt" "scp:$vectors/train.scp")

train_model "$dir/wccn.mdl" sre-train-wccn --shrinkage=0.7 "${training[@]}"
train_model "$dir/lda.mdl" sre-train-lda --dim="$lda_dim" --shrinkage=0.1 --normalize-length=false \
  --transform="$dir/wccn.mdl" "${training[@]}"
train_model "$dir/final.mdl" sre-train-plda --transform="$dir/lda.mdl" "${training[@]}"
score "$vectors" "$dir" all --norm s --top "$top"
