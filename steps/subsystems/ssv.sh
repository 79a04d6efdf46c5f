#!/usr/bin/env bash
# SSV: softly aligned supervectors, with eigenchannels removed; cosine scoring, and adaptive S-norm.
#
# Usage: steps/subsystems/ssv.sh [options] <conf> <data-root> <feats-dir> <dir>
#   --gaussians N, --rank N        128 Gaussians and 50 eigenchannels
#   --cohort-size N, --top N       4000 and 200
#   --stats-only true              stop after the statistics
#
# <conf> holds options of sre-train-soft-gmm. The statistics are left in <dir>/stats.

# shellcheck source=steps/subsystems/common.sh
. "$(dirname "$0")/common.sh"

gaussians=128
rank=50
cohort_size=4000
top=200
stats_only=false
# shellcheck source=utils/parse_options.sh
. parse_options.sh
[ $# -eq 4 ] || usage
conf=$(realpath -s -- "$1") data=$2 feats=$3 dir=$4
jobs=(--nj "$nj" --cmd "$cmd")

train_model "$dir/gmm.mdl" sre-train-soft-gmm --config="$conf" --num-gauss="$gaussians" \
  "$(list ubm)/utt2spk" "scp:$feats/train.scp"
"$steps/compute_stats.sh" "${jobs[@]}" "$dir/gmm.mdl" "$feats" "$dir/stats"
! $stats_only || exit 0
"$steps/train_jfa.sh" "${jobs[@]}" --rank-v 0 --diagonal fixed \
  "$dir/stats/train.scp" "$(list default)" "$dir/channels" "$(list default):$rank"
train_model "$dir/weighting.mdl" sre-train-block-weighting "$dir/channels/final.mdl" \
  "$(list default)/spk2utt" "scp:$dir/stats/train.scp"
train_model "$dir/final.mdl" sre-make-cosine-backend "$dir/weighting.mdl"
score "$dir/stats" "$dir" all --norm s --top "$top"
