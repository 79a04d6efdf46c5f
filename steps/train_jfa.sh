#!/usr/bin/env bash
# Train a JFA model on Baum-Welch statistics, and write <dir>/final.mdl.
#
# Usage: steps/train_jfa.sh [options] <stats.scp> <v-list-dir> <dir> [<u-list-dir>:<rank>...]
#
# A list directory holds an utt2spk. Each U list trains one block of U; an empty one is passed over.
#   --rank-v N                    Speaker factors; 0 leaves V out (300)
#   --diagonal none|fixed|trained The term D (none)
#   --relevance R                 D is, or starts as, 1 / sqrt(R) (16)
#   --d-list-dir DIR              The list that trains D (V's)
#   --num-iters N                 Passes of EM for each matrix (3)
#   --num-start-iters N           Passes of randomised PCA before them (2)
#   --min-recordings-per-job N    With too few recordings for two jobs, one process does everything (6000)
#   --nj N, --cmd CMD

# shellcheck source=steps/common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=steps/factors_common.sh
. "$(dirname "$0")/factors_common.sh"

rank_v=300
diagonal=none
relevance=16
d_list_dir=
# shellcheck source=utils/parse_options.sh
. parse_options.sh
[ $# -ge 3 ] || usage

stats=$1
lists=("$2/utt2spk" "${d_list_dir:-$2}/utt2spk")
before=("--rank-v=$rank_v" "--diagonal=$diagonal" "--relevance=$relevance" "--d-utt2spk=${lists[1]}")
before+=("scp:$stats" "${lists[0]}")
after=()
for block in "${@:4}"; do
  [[ $block =~ :[0-9]+$ ]] || die "'$block' is not a list directory and a rank; write, for example, data/train:100"
  lists+=("${block%:*}/utt2spk")
  after+=("${lists[-1]}:${block##*:}")
done
dir=$(make_dir "$3")
train_factors jfa "$stats" "$dir" "${lists[@]}"
