#!/usr/bin/env bash
# Check the data, and write the clean lists that every later stage reads. <data> is never written to, and <out>
# must be new, empty or made by this step.
#
# Usage: steps/prepare_data.sh [options] <data> <out>
#   --skip-bad-audio true|false   only warn of bad audio
#   --relative-to DIR             where relative paths in wav.scp start (default: the working directory)

# shellcheck source=steps/common.sh
. "$(dirname "$0")/common.sh"
skip_bad_audio=false
relative_to=.
# shellcheck source=utils/parse_options.sh
. "$(dirname "$0")/../utils/parse_options.sh"
[ $# -eq 2 ] || usage

data=$(realpath -sm -- "$1")
[[ ! $data -ef $2 ]] || die "$2 is where the clean lists go, but it holds the given ones; choose another directory"
is_unused "$2" || is_prepared_data "$2" ||
  die "$2 holds files that this step did not make, and they could be overwritten; name a new or empty directory"
out=$(make_dir "$2")
mkdir -p "$out/log"
: >>"$out/log/.prepared"

# This step also runs when --stage names a later one: it is how the others learn what has changed.
[[ ${SRE_RESUME:-} != check ]] || SRE_RESUME=

digest_audio "$data" "$out/log" "--relative-to=$relative_to"
inputs=("$out/log/.audio" "$data"/{synthetic,notices} "$data"/{train{,_*},{dev,eval}_{enroll,test}}{,/wav.scp})
outputs=(
  "$out" "$out"/{dev,eval}_{enroll,test}
  "$out"/train{,_{default,ubm,v,u_{tel,mic,interview},nap,fsh,background,{z,t}norm}}{,/male,/female}{,/{telephone,microphone,landline,cellular}}
)
if stale "$out/log/done" "skip_bad_audio=$skip_bad_audio" "${inputs[@]}" -- "${outputs[@]}"; then
  sre-prepare-data --print-args=false "--relative-to=$relative_to" "--skip-bad-audio=$skip_bad_audio" \
    "--num-threads=$(threads)" "$data" "$out"
  finished "$out/log/done"
  if [ ! -e "$data/summary.txt" ]; then # A corpus script has printed its own.
    awk -F '\t' '{ printf "  %-18s %8s %10s %8s  %s\n", $1, $2, $3, $4, $5 }' "$out/summary.tsv" >&2
  fi
fi

if [ -s "$out/notices" ]; then
  printf '\n%s\n\n' "$(sed 's/^/*** NOTICE: /' "$out/notices")" >&2
fi
