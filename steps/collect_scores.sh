#!/usr/bin/env bash
# Put a system's scores together, in <exp>/scores/<system>/{dev,eval}.scores, beside the record of its models.
#
# Usage: steps/collect_scores.sh [--cmd CMD] <exp> <system> <dir>...
#
# Each <dir> is a branch that steps/score.sh has scored, or has a file `branches` that lists such subdirectories. A
# trial takes its score from the first branch whose route it is on.

# shellcheck source=steps/common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=steps/records.sh
. "$(dirname "$0")/records.sh"

# shellcheck source=utils/parse_options.sh
. parse_options.sh
[ $# -ge 3 ] || usage
exp=$(make_dir "$1") out=$(make_dir "$1/scores/$2")

branches=()
for dir in "${@:3}"; do
  dir=$(realpath -s -- "$dir")
  if [ -f "$dir/branches" ]; then
    while read -r name; do branches+=("$dir/$name"); done <"$dir/branches"
  else
    branches+=("$dir")
  fi
done

for dir in "${branches[@]}"; do
  [ -f "$dir/branch" ] || die "$dir has not been scored; run steps/score.sh on it first"
done
for dir in "${branches[@]}"; do read_record "$dir/branch"; done | write_record "$out/subsystem"
read -r _ first_route <"$out/subsystem"

for set in dev eval; do
  pairs=$exp/data/${set}_test/pairs
  parts=()
  for dir in "${branches[@]}"; do parts+=("$dir/$set"/*.scores); done
  if stale "$out/.$set.stamp" "${branches[*]}" "$pairs" "${parts[@]}" -- "$out/$set.scores"; then
    if [[ ${#parts[@]} -eq 1 && $first_route == all ]]; then
      cp -- "${parts[0]}" "$out/.$set.stamp.work/scores"
      mv -- "$out/.$set.stamp.work/scores" "$out/$set.scores"
    else
      launch "${branches[0]}/log/merge_$set.log" sre-merge-scores "$pairs" "$out/$set.scores" "${parts[@]}"
    fi
    finished "$out/.$set.stamp"
  fi
done
