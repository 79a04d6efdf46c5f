#!/usr/bin/env bash
# Train a UBM on the recordings of each list directory's utt2spk, and pool them into <dir>/final.mdl.
# An empty list passes its Gaussians to the others.
#
# Usage: steps/train_ubm.sh [options] <feats.scp> <dir> <list-dir>:<num-gauss>...
#   --num-iters N            EM passes over the list, after the growth on a sample (2)
#   --frames-per-gauss N     a pass takes about this many frames a Gaussian; 0 for all (2000)
#   --recordings-per-job N   spread a pass over jobs only so far that each gets this many (2500)
#   --parts-dir DIR          where the UBM of each list is kept (<dir>/parts). Pools that share this directory,
#                            and run one after the other, train a list at a given size only once
#   --nj N, --cmd CMD

# shellcheck source=steps/common.sh
. "$(dirname "$0")/common.sh"

num_iters=2
frames_per_gauss=2000
recordings_per_job=2500
parts_dir=
# shellcheck source=utils/parse_options.sh
. parse_options.sh
[ $# -ge 3 ] || usage
[[ $num_iters =~ ^(0|[1-9][0-9]*)$ && $recordings_per_job =~ ^[1-9][0-9]*$ ]] ||
  die "--num-iters must be a whole number, and --recordings-per-job a positive one"

feats=$(realpath -sm -- "$1")
dir=$(make_dir "$2")
shift 2
parts_dir=$(make_dir "${parts_dir:-$dir/parts}")
settings="$num_iters passes of $frames_per_gauss frames a Gaussian"

lists=() sizes=() spare=0
for request; do
  [[ $request =~ ^(.+):([1-9][0-9]{0,8})$ ]] || die "expected <list-dir>:<num-gauss>, found '$request'"
  list=$(realpath -sm -- "${BASH_REMATCH[1]}/utt2spk") size=${BASH_REMATCH[2]}
  [ -f "$list" ] || die "$list does not exist; name a data directory"
  if grep -q '[^[:space:]]' "$list"; then
    lists+=("$list") sizes+=("$size")
  else
    spare=$((spare + size))
  fi
done
[ ${#lists[@]} -gt 0 ] || die "every list is empty ($*); a UBM needs recordings to train on"

stale "$dir/.ubm" "$settings; ${sizes[*]} + $spare" "$feats" "${lists[@]}" -- "$dir/final.mdl" || exit 0

# A part is the UBM of one list. Its work directory holds <N>.mdl, the model after N passes.
parts=() unfinished=() num_new=0
declare -A jobs_of
find_experiment "$parts_dir/"
for i in "${!lists[@]}"; do
  list=${lists[i]} size=$((sizes[i] + (spare + i) / ${#lists[@]}))
  name=$(basename "$(dirname "$list")").$size.$(placeless "$feats $list" | cksum | cut -d' ' -f1)
  part=$(make_dir "$parts_dir/$name")
  parts+=("$part/final.mdl")
  [ -z "${jobs_of[$part]:-}" ] || die "${list%/*}:$size is named twice; name it once"
  jobs_of[$part]=$(jobs_for "$(grep -c . "$list")" "$recordings_per_job")
  stale "$part/.ubm" "$settings" "$feats" "$list" -- "$part/final.mdl" || continue
  unfinished+=("$part")
  work=$part/.ubm.work
  cp -f -- "$list" "$work/utt2spk"
  if [ -z "$(find "$work" -name '[0-9]*.mdl')" ]; then
    # Links named by job number let one array train them all. Passes that are to be spread are left for later.
    passes=$((jobs_of[$part] > 1 ? 0 : num_iters)) num_new=$((num_new + 1))
    printf '%s\n' "--num-gauss=$size" "--num-iters=$passes" >"$work/conf"
    ln -sfn -- "$passes.mdl" "$work/output"
    rm -rf -- "$dir/.ubm.work/$num_new" # Some ways of copying turn a link into a directory.
    ln -sr -- "$work" "$dir/.ubm.work/$num_new"
  fi
done

if [ "$num_new" -gt 0 ]; then
  work=$dir/.ubm.work/JOB
  launch --num-threads "$(threads)" "JOB=1:$num_new" "$dir/log/train.JOB.log" \
    sre-train-ubm --config="$work/conf" --num-threads="$(threads)" --frames-per-gauss="$frames_per_gauss" \
    --utt2spk="$work/utt2spk" --checkpoint="$work/checkpoint" "scp:$feats" "$work/output"
fi

for part in "${unfinished[@]}"; do
  work=$part/.ubm.work jobs=${jobs_of[$part]} pass=$num_iters
  while [[ $pass -gt 0 && ! -f $work/$pass.mdl ]]; do pass=$((pass - 1)); done
  accumulators=()
  for ((job = 1; job <= jobs; job++)); do accumulators+=("$work/$job.acc"); done
  for (( ; pass < num_iters; pass++)); do
    launch "JOB=1:$jobs" "$dir/log/acc.${part##*/}.$pass.JOB.log" \
      sre-acc-ubm-stats --part="JOB/$jobs" --frames-per-gauss="$frames_per_gauss" --utt2spk="$work/utt2spk" \
      "$work/$pass.mdl" "scp:$feats" "$work/JOB.acc"
    launch "$dir/log/update.${part##*/}.$pass.log" \
      sre-est-ubm "$work/$pass.mdl" "${accumulators[@]}" "$work/$((pass + 1)).mdl"
    rm -- "${accumulators[@]}"
  done
  ln -f -- "$work/$num_iters.mdl" "$part/final.mdl"
  finished "$part/.ubm"
done

launch "$dir/log/pool.log" sre-pool-ubms "${parts[@]}" "$dir/final.mdl"
for ((job = 1; job <= num_new; job++)); do
  sed -n 's/^WARNING ([^ ]*) \(Lowered\)/\1/p' "$dir/log/train.$job.log" | while read -r warning; do log "$warning"; done
done
finished "$dir/.ubm"
