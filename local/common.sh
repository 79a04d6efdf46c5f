# shellcheck shell=bash
# What the corpus scripts share. Source it first.

# shellcheck source=steps/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../steps/common.sh"

# shellcheck disable=SC2034
corpus_dir="" skip_bad_audio=false

# Audio made again would be the same, so --stage 0 does not force it.
[[ ${SRE_RESUME:-} != force ]] || SRE_RESUME=

training_sets=(train{,_{ubm,v,u_{tel,mic,interview},nap,fsh,background,{z,t}norm}})

# The options of sre-prepare-corpus, whose own defaults serve unless the user gives one.
protocol_options=(dev_speakers eval_speakers train_seconds enroll_seconds test_seconds max_trials)
for option in "${protocol_options[@]}"; do declare "$option="; done

# collect_given VARIABLE...: set the array `given` to a program's options for those that are not empty.
collect_given() {
  local option
  given=()
  for option; do
    [ -z "${!option}" ] || given+=("--${option//_/-}=${!option}")
  done
}

# prepare_corpus CORPUS OUT
prepare_corpus() {
  local given
  collect_given "${protocol_options[@]}" skip_bad_audio
  drop_if_code_changed "$2/durations.json"
  drop_if_code_changed "$2/sides.json"
  sre-prepare-corpus --print-args=false "--relative-to=$(users_path .)" "${given[@]}" -- "$1" "$2"
}

# users_path PATH: absolute. Recipes change directory, and keep the one that the user was in as SRE_CALLER_DIR.
users_path() {
  if [[ $1 == /* ]]; then printf '%s\n' "$1"; else printf '%s\n' "${SRE_CALLER_DIR:-$PWD}/$1"; fi
}

# claim_output DIR [SOURCE]...: print its absolute path, after clearing it of another corpus's files.
# Only an empty directory, or one that a corpus script made, is taken; and none inside the user's SOURCEs.
claim_output() {
  local out source name=${0##*/}
  out=$(realpath -ms -- "$1")
  for source in "${@:2}"; do
    [[ $(realpath -m -- "$out")/ != "$(realpath -m -- "$source")"/* ]] ||
      die "$out is inside the corpus $source, which is never written to; choose a place outside it (--exp)"
    [[ $(realpath -m -- "$source")/ != "$(realpath -m -- "$out")"/* ]] ||
      die "the corpus $source is inside $out, which this script manages; move one of them"
  done
  if [ ! -f "$out/.corpus" ]; then
    is_unused "$out" || die "$out holds files that no corpus script made; name a new or empty directory"
  elif [ "$(<"$out/.corpus")" != "$name" ]; then
    rm -rf -- "$out"/{audio{,.state},{audio,lists}.done{,.work},links,synthetic,notices,summary.txt,{durations,sides}.json} \
      "$out"/{{recordings,librispeech}.csv,{dev,eval}_{enroll,test}} "${training_sets[@]/#/$out/}"
  fi
  mkdir -p -- "$out"
  [[ -s $out/.corpus && $(<"$out/.corpus") == "$name" ]] || echo "$name" >"$out/.corpus"
  printf '%s\n' "$out"
}

# drop_if_code_changed PATH: for what a program keeps from one run to the next by itself.
drop_if_code_changed() {
  local record=${1%/*}/.${1##*/}.code
  digest_code
  [[ ! -f $record || $(<"$record") != "$SRE_CODE" ]] || return 0
  rm -rf -- "$1"
  echo "$SRE_CODE" >"$record"
}

# source_state PATH...: a digest that differs once any file there has been written to or replaced.
source_state() { { find -L "$@" -type f -printf '%i %s %T@ %C@ %p\n' 2>&1 || true; } | sort | sha1sum; }

# audio_listing DIR: a digest of the names and sizes of the audio that a script made, which a copy has too.
audio_listing() { { find -L "$1" -type f -printf '%s %P\n' 2>&1 || true; } | sort | sha1sum; }
