#!/usr/bin/env bash
# Enrol the dev and eval speakers with the back end <dir>/final.mdl, and score their trials.
#
# Usage: steps/score.sh [options] <data-root> <table-dir> <dir>
#   --route ROUTE         score only trials of this kind (all)
#   --norm METHOD         none (the default), z, t, zt, tz or s
#   --cohort-size N       recordings from each of train_tnorm and train_znorm (500)
#   --top N               adaptive normalisation by the N highest cohort scores (0: by all)
#   --nj N, --cmd CMD
#
# Writes the models to <dir>/{dev,eval}_enroll.scp, and for steps/collect_scores.sh the record <dir>/branch and
# the scores in <dir>/{dev,eval}/.

# shellcheck source=steps/common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=steps/records.sh
. "$(dirname "$0")/records.sh"

route=all
norm=none
cohort_size=500
top=0
# shellcheck source=utils/parse_options.sh
. parse_options.sh
[ $# -eq 3 ] || usage
data=$1 tables=$2 dir=$(make_dir "$3")
backend=$dir/final.mdl

cohort=()
if [ "$norm" = none ]; then
  rm -f -- "$dir/cohort.mdl"
else
  cohort=("$dir/cohort.mdl")
  impostors=()
  if [ "$norm" != t ] && ! cmp -s "$data"/train_{z,t}norm/utt2spk; then impostors=("$data/train_znorm"); fi
  train_model "${cohort[@]}" sre-make-cohort --method="$norm" --size="$cohort_size" --top="$top" \
    "${impostors[@]/#/--znorm-data=}" "$backend" "scp:$tables/train.scp" "$data/train_tnorm"
fi

{
  echo "route $route"
  read_record "$tables/chain"
  printf '%s\n' "backend $backend" "${cohort[@]/#/cohort }"
} | write_record "$dir/branch"

todo=() lists=() speakers=0
for set in dev_enroll eval_enroll; do
  if stale "$dir/.$set.stamp" "" "$backend" "$data/$set/spk2utt" "$tables/$set.scp" -- "$dir/$set.scp"; then
    remove_table "$dir/$set"
    todo+=("$set")
    lists+=("$data/$set/spk2utt" "scp:$tables/$set.scp" "ark,scp:$dir/$set.JOB.ark,$dir/.$set.stamp.work/JOB.scp")
    speakers=$((speakers + $(wc -l <"$data/$set/spk2utt")))
  fi
done
if [ ${#todo[@]} -gt 0 ]; then
  jobs=$(jobs_for "$speakers" 20)
  launch JOB=1:"$jobs" "$dir/log/enroll.JOB.log" sre-enroll-models --part=JOB/"$jobs" "$backend" "${lists[@]}"
  for set in "${todo[@]}"; do
    finish_table "$dir/$set"
  done
fi

for set in dev eval; do
  enroll=$data/${set}_enroll test=$data/${set}_test tasks=()
  [[ ! $route =~ single|cross ]] || tasks=("$test"/{trials,ident}_{single,cross})
  if stale "$dir/.$set.stamp" "$route" "$backend" "${cohort[@]}" "$dir/${set}_enroll.scp" "$tables/${set}_test.scp" \
    "$test/pairs" "${tasks[@]}" {"$enroll","$test"}/{utt2spk,utt2channel,spk2gender} -- "$dir/$set"; then
    rm -rf -- "${dir:?}/$set"
    mkdir -- "$dir/$set"
    jobs=$(jobs_for "$(wc -l <"$test/utt2spk")" 50)
    launch JOB=1:"$jobs" "$dir/log/score_$set.JOB.log" \
      sre-score-trials --part=JOB/"$jobs" --route="$route" "${cohort[@]/#/--cohort=}" \
      --enroll-data="$enroll" --test-data="$test" "$backend" \
      "scp:$dir/${set}_enroll.scp" "scp:$tables/${set}_test.scp" "$test/pairs" "$dir/$set/JOB.scores"
    finished "$dir/.$set.stamp"
  fi
done
