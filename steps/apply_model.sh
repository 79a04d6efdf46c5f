#!/usr/bin/env bash
# Run a model over the tables <in-dir>/<set>.scp, and write <out-dir>/<set>.scp.
#
# Usage: steps/apply_model.sh [options] <model> <in-dir> <out-dir>
#   --program NAME    sre-extract-vectors (the default), or another program with its arguments
#   --sets "SET..."   default: train dev_enroll dev_test eval_enroll eval_test
#   --nj N, --cmd CMD

# shellcheck source=steps/common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=steps/records.sh
. "$(dirname "$0")/records.sh"

program=sre-extract-vectors
sets=$all_sets
# shellcheck source=utils/parse_options.sh
. parse_options.sh
[ $# -eq 3 ] || usage
model=$1 in=$2 out=$(make_dir "$3")
write_record "$out/chain" <<<"$(read_record "$in/chain" && echo "extractor $model")"

# One process a job serves all sets, since loading a model can cost more than a small set does.
todo=() tables=() recordings=0
for set in $sets; do
  [ -f "$in/$set.scp" ] || die "$in/$set.scp is missing; make it first, or change --sets"
  if stale "$out/.$set.stamp" "" "$model" "$in/$set.scp" -- "$out/$set.scp"; then
    remove_table "$out/$set"
    todo+=("$set")
    tables+=("scp:$in/$set.scp" "ark,scp:$out/$set.JOB.ark,$out/.$set.stamp.work/JOB.scp")
    recordings=$((recordings + $(wc -l <"$in/$set.scp")))
  fi
done
[ ${#todo[@]} -gt 0 ] || exit 0

jobs=$(jobs_for "$recordings" 50)
launch JOB=1:"$jobs" "$out/log/apply.JOB.log" "$program" --part=JOB/"$jobs" "$model" "${tables[@]}"
for set in "${todo[@]}"; do
  finish_table "$out/$set"
done
