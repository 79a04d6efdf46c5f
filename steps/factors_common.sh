# shellcheck shell=bash
# The training loop that train_jfa.sh and train_ivector_extractor.sh share. Source it after common.sh.

num_iters=3
num_start_iters=2
min_recordings_per_job=6000

# train_factors NAME STATS_SCP DIR LIST...: run sre-train-NAME, or sre-init-NAME and then the passes over jobs.
# The lists size the jobs. The caller sets the arrays `before` and `after`: the arguments around the output.
# shellcheck disable=SC2154
train_factors() {
  local name=$1 stats=$2 dir=$3 stamp=$3/.trained work=$3/.trained.work recordings jobs job file pass=1 accumulators=()
  local passes=("--num-iters=$num_iters" "--num-start-iters=$num_start_iters")
  shift 3
  [[ $min_recordings_per_job =~ ^[1-9][0-9]*$ ]] || die "--min-recordings-per-job must be a whole number above 0"
  for file in "$stats" "$@"; do
    [ -f "$file" ] || die "$file does not exist; run the earlier stages first"
  done
  stale "$stamp" "${passes[*]} ${before[*]} ${after[*]}" "$stats" "$@" -- "$dir/final.mdl" || return 0

  rm -f -- "$dir/final.mdl"
  [ -f "$work/state" ] || rm -f -- "$dir"/log/{acc,est}.*.log
  recordings=$(sort -u -k1,1 -- "$@" | wc -l)
  jobs=$(jobs_for "$recordings" "$min_recordings_per_job")
  if [ "$jobs" -eq 1 ]; then
    launch --num-threads "$(threads)" "$dir/log/train.log" \
      "sre-train-$name" "${passes[@]}" "--checkpoint=$work/state" "${before[@]}" "$dir/final.mdl" "${after[@]}"
  else
    [ -f "$work/state" ] ||
      launch "$dir/log/train.log" "sre-init-$name" "${passes[@]}" "${before[@]}" "$work/state" "${after[@]}"
    for ((job = 1; job <= jobs; job++)); do
      accumulators+=("$work/$job.acc")
    done
    while [ -f "$dir/log/est.$pass.log" ]; do pass=$((pass + 1)); done # Keep an interrupted run's logs.
    until [ -f "$dir/final.mdl" ]; do
      launch "JOB=1:$jobs" "$dir/log/acc.$pass.JOB.log" \
        sre-acc-factor-stats "--part=JOB/$jobs" "$work/state" "scp:$stats" "$work/JOB.acc"
      launch --num-threads "$(threads)" "$dir/log/est.$pass.log" \
        sre-est-factors "$work/state" "$work/state" "$dir/final.mdl" "${accumulators[@]}"
      rm -f -- "${accumulators[@]}"
      pass=$((pass + 1))
    done
  fi
  sed -n 's/^WARNING ([^ ]*) /warning: /p' "$dir/log/train.log" | while IFS= read -r line; do log "$line"; done
  finished "$stamp"
}
