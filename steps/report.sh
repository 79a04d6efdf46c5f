#!/usr/bin/env bash
# Measure the systems, write the report and print the tables.
#
# Usage: steps/report.sh --paper cslp2006|nist2010 [--nj N] [--cmd CMD] <exp> <system>...
#
# Reads <exp>/scores/<system>/{dev,eval}.scores and <exp>/data; writes results.tsv, tables.txt and report.html in <exp>.
# Any of the experiment's systems may be named, and only those are reported.
# For nist2010, if the eval tests have reco2file_and_channel and every eval model has a gender, it also writes NIST's
# records for the system `final` to <exp>/submission.txt. The tables are printed even when all is up to date.

# shellcheck source=steps/common.sh
. "$(dirname "$0")/common.sh"
paper=
# shellcheck source=utils/parse_options.sh
. "$(dirname "$0")/../utils/parse_options.sh"

[[ $# -ge 2 && $paper =~ ^(cslp2006|nist2010)$ ]] || usage
exp=$(realpath -s -- "$1")
shift
data=$exp/data

inputs=("$data"/{dev,eval}_{enroll,test})
for system; do
  inputs+=("$exp/scores/$system"/{dev,eval}.scores)
done

if stale "$exp/.results.done" "$paper $*" "${inputs[@]}" -- "$exp/results.tsv"; then
  by_channel=false
  [ "$paper" != cslp2006 ] || by_channel=true
  launch --num-threads "$(threads)" "$exp/log/results.log" \
    sre-make-results --num-threads="$(threads)" --channel-conditions=$by_channel -- "$exp" "$exp/results.tsv" "$@"
  finished "$exp/.results.done"
fi

# stage_times.tsv is no input: it changes whenever this step has run.
inputs+=("$exp"/{results,sizes}.tsv "$data"/{summary.tsv,notices,synthetic} "$exp"/fusion/{final.mdl,pairs.tsv})
inputs+=("$exp"/feats/*.skipped "$exp"/feats/*/{*.seconds,final.mdl})
for system; do
  inputs+=("$exp/$system"/held_out.{trials,scores})
done

if stale "$exp/.report.done" "$paper ${exp##*/}" "${inputs[@]}" -- "$exp"/{report.html,tables.txt}; then
  launch "$exp/log/report.log" sre-make-report --paper="$paper" "$exp" "$exp/report.html" '&&' \
    sre-make-tables --paper="$paper" "$exp" "$exp/tables.txt"
  finished "$exp/.report.done"
fi

# covers LIST OTHER: whether an optional list has a line for each line of another.
covers() { [[ -f $1 && $(wc -l <"$1") -ge $(wc -l <"$2") ]]; }

if [[ $paper == nist2010 && " $* " == *" final "* ]] && covers "$data"/eval_test/{reco2file_and_channel,wav.scp} &&
  covers "$data"/eval_enroll/{spk2gender,spk2utt}; then
  scores=$exp/scores/final/eval.scores
  if stale "$exp/.submission.done" "" "$data"/eval_{enroll,test} "$scores" -- "$exp/submission.txt"; then
    launch "$exp/log/submission.log" \
      sre-write-submission "$data"/eval_{enroll,test} "$data/eval_test/trials" "$scores" "$exp/submission.txt"
    finished "$exp/.submission.done"
  fi
else
  rm -f -- "$exp/submission.txt" "$exp/.submission.done"
fi

cat "$exp/tables.txt"
