#!/usr/bin/env bash
# An i-vector and PLDA system, from audio to <exp>/scores/ivector/{dev,eval}.scores, through the steps.
#
# Usage: ivector_steps.sh <data> <exp> [<gaussians>=512 [<rank>=200 [<lda-dim>=150]]]
set -euo pipefail
[ $# -ge 2 ] || { sed -n 's/^# Usage/Usage/p' "$0" >&2; exit 1; }
here=$(dirname "$(realpath -- "$0")")
steps=$here/../../steps
data=$1 exp=$(realpath -m -- "$2") gaussians=${3:-512} rank=${4:-200} lda_dim=${5:-150}
export SRE_NJ=2
mkdir -p -- "$exp"
: >"$exp/seconds"

step() {
  local start=$SECONDS
  "$steps/$1.sh" "${@:2}"
  echo "$1 $((SECONDS - start))" >>"$exp/seconds"
}

step prepare_data "$data" "$exp/data"
step make_features "$exp/data" "$exp/feats" "$here/ivector.conf"
step train_ubm "$exp/feats/ivector/train.scp" "$exp/ubm" "$exp/data/train_ubm:$gaussians"
step compute_stats "$exp/ubm/final.mdl" "$exp/feats/ivector" "$exp/stats"
# Five passes of EM, as many as the baseline makes.
step train_ivector_extractor --rank "$rank" --num-iters 5 "$exp/stats/train.scp" "$exp/data/train_v" "$exp/extractor"
step apply_model "$exp/extractor/final.mdl" "$exp/stats" "$exp/ivectors"
step subsystems/plda --lda-dim "$lda_dim" "$exp/data" "$exp/ivectors" "$exp/plda"
step collect_scores "$exp" ivector "$exp/plda"
