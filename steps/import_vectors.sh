#!/usr/bin/env bash
# Copy another toolkit's vectors, such as x-vectors, into a table directory.
#
# Usage: steps/import_vectors.sh [--cmd CMD] <in-dir> <out-dir>
#
# <in-dir> has <set>.scp or <set>.ark, keyed by utterance, for train, dev_enroll, dev_test, eval_enroll and eval_test.

# shellcheck source=steps/common.sh
. "$(dirname "$0")/common.sh"

# shellcheck source=utils/parse_options.sh
. parse_options.sh
[ $# -eq 2 ] || usage
in=$1 out=$(make_dir "$2")
rm -f -- "$out/chain"

for set in $all_sets; do
  kind=scp
  [ -f "$in/$set.scp" ] || kind=ark
  [ -f "$in/$set.$kind" ] || die "$in has neither $set.scp nor $set.ark; it needs one for each of: $all_sets"
  if stale "$out/.$set.stamp" "" "$in/$set.$kind" -- "$out/$set.scp"; then
    remove_table "$out/$set"
    launch "$out/log/import_$set.log" sre-copy-feats --fingerprint="$in" \
      "$kind:$in/$set.$kind" "ark,scp:$out/$set.1.ark,$out/.$set.stamp.work/1.scp"
    finish_table "$out/$set"
  fi
done
