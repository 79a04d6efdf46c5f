# shellcheck shell=bash
# What all steps share: strict mode, --nj and --cmd, launching jobs, and resuming. Source it first.

set -euo pipefail
shopt -s inherit_errexit

if [ -z "${SRE_STAGE:-}" ]; then # A recipe has done this already.
  # shellcheck source=/dev/null
  . "$(dirname "${BASH_SOURCE[0]}")/../path.sh"
fi
export SRE_REQUIRE_FINGERPRINTS=1

nj=${SRE_NJ:-$(OMP_NUM_THREADS='' nproc)}
cmd=${SRE_CMD:-run.pl}
# shellcheck disable=SC2034
all_sets="train dev_enroll dev_test eval_enroll eval_test"

# The comment at the top of a step is its --help.
# shellcheck disable=SC2034
help_message=$(sed -n '1d; /^#/!q; /^# shellcheck/q; s/^# \{0,1\}//p' "$0")

log() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }

die() {
  log "error: $*"
  exit 1
}

usage() {
  printf '%s\n' "$help_message" >&2
  exit 1
}

# make_dir DIR: create it, and print its absolute path, which is what scp files need.
make_dir() {
  mkdir -p -- "$1"
  realpath -s -- "$1"
}

# jobs_for COUNT LEAST: the number of jobs, at most $nj, that gives each at least LEAST of the COUNT items.
jobs_for() {
  local jobs=$(($1 / $2))
  echo $((jobs < 1 ? 1 : jobs > nj ? nj : jobs))
}

# threads: for work that stays in one process. Capped, since on a cluster $nj is far above a node's cores.
threads() { printf '%s\n' "$nj" 4 "$(OMP_NUM_THREADS='' nproc)" | sort -n | sed -n 1p; }

# launch [--OPTION VALUE]... [JOB=1:N] LOG COMMAND...: run through $cmd. Launchers hand their arguments to a shell,
# so each is encoded as a word that any launcher passes on untouched. Only | and && keep their meaning.
launch() {
  local launcher words=() word
  read -ra launcher <<<"$cmd"
  while [[ $1 == --* ]]; do
    launcher+=("$1" "$2")
    shift 2
  done
  if [[ $1 == JOB=* ]]; then
    launcher+=("$1")
    shift
  fi
  for word in "${@:2}"; do
    if [[ ! $word =~ ^([[:alnum:]_./:,=+-]+|\||&&)$ ]]; then
      word=${word//\\/\\\\} word=${word//\'/\\x27} word=${word// /\\x20}
      word=${word//$'\t'/\\t} word="\$'${word//$'\n'/\\n}'"
    fi
    words+=("$word")
  done
  "${launcher[@]}" "$1" "${words[@]}"
}

# Resuming. A stamp file records the settings, inputs and outputs of a finished piece of work:
#
#   if stale STAMP "SETTINGS" INPUT... -- OUTPUT...; then
#     ...
#     finished STAMP
#   fi
#
# Inputs and outputs are files, which need not exist, or directories, which stand for the files directly in them. An
# scp file stands for its archives too. STAMP.work is a directory for checkpoints: it survives an interruption only
# while the settings and inputs stay the same, and `finished` removes it.
#
# Recipes set SRE_RESUME to `force` for the stage that --stage names, and to `check` for those before it.
declare -A stamp_inputs stamp_outputs

stale() {
  local stamp=$1 settings=$2 inputs=() state
  shift 2
  while [ "$1" != -- ]; do
    inputs+=("$1")
    shift
  done
  shift
  state="settings: $settings"$'\n'$(file_states inputs "${inputs[@]}")
  if [[ ${SRE_RESUME:-} != force && -f $stamp ]] &&
    [[ $(<"$stamp") == "$state"$'\noutputs:\n'"$(file_states outputs "$@")" ]]; then
    [ -n "${SRE_STAGE:-}" ] || log "$1 is up to date"
    return 1
  fi
  [[ ${SRE_RESUME:-} != check ]] ||
    die "stage $SRE_STAGE is missing or out of date ($1); run without --stage, or with --stage ${SRE_STAGE%% *}"
  if [[ ${SRE_RESUME:-} == force || ! -f $stamp.work/inputs || $(<"$stamp.work/inputs") != "$state" ]]; then
    rm -rf -- "$stamp.work"
  fi
  # `set -e` is off in a condition, which is where this function runs.
  { rm -f -- "$stamp" && mkdir -p -- "$stamp.work" && printf '%s\n' "$state" >"$stamp.work/inputs"; } ||
    die "cannot write $stamp.work; is the disk full?"
  stamp_inputs[$stamp]=$state
  stamp_outputs[$stamp]=$(printf '%s\n' "$@")
}

finished() {
  local stamp=$1 outputs
  mapfile -t outputs <<<"${stamp_outputs[$stamp]}"
  printf '%s\noutputs:\n%s\n' "${stamp_inputs[$stamp]}" "$(file_states outputs "${outputs[@]}")" \
    >"$stamp.work/stamp"
  mv -- "$stamp.work/stamp" "$stamp"
  rm -rf -- "$stamp.work"
  [ -z "${SRE_WORK_LOG:-}" ] || printf '%s\n' "$stamp" >>"$SRE_WORK_LOG"
}

# file_states inputs|outputs PATH...: small files by content, so that saving a config unchanged redoes nothing; large
# ones by size and time. As inputs, models and archives count by the digests that they carry, so that making one again
# with the same result leaves all that follows up to date.
file_states() {
  local role=$1 file files=() plain=() models=()
  shift
  for file; do
    [[ $file == /* ]] || file=$PWD/$file
    [ -e "$file" ] || continue
    files+=("$file")
    if [[ $file == *.scp ]]; then
      mapfile -t -O ${#files[@]} files < <(
        awk 'sub(/:[0-9]+(\[.*\])?$/, "") && sub(/^[^ \t]+[ \t]+/, "") && !seen[$0]++' "$file"
      )
    fi
  done
  for file in "${files[@]}"; do
    if [[ $role == inputs && $file == *.mdl ]]; then
      models+=("$file")
    elif [[ -f $file.fingerprint && ! $file -nt $file.fingerprint ]]; then
      plain+=("$file.fingerprint")
      [ "$role" = inputs ] || plain+=("$file")
    else
      plain+=("$file")
    fi
  done
  echo "${#files[@]} files for $# names"
  if [ ${#models[@]} -gt 0 ]; then head -qc 256 "${models[@]}" | cksum; fi
  if [ ${#plain[@]} -gt 0 ]; then
    find -L "${plain[@]}" -maxdepth 1 -type f \
      \( -size -32768k -exec cksum {} + -o -printf '%s %T@ %p\n' \) 2>&1 | sort || true
  fi
}

# For the table DIR/SET, whose jobs write DIR/SET.JOB.ark and DIR/.SET.stamp.work/JOB.scp.
remove_table() { rm -f -- "$1.scp" "$1".*.ark{,.fingerprint} "${1%/*}/.${1##*/}.stamp.work"/*.scp; }

finish_table() {
  local stamp=${1%/*}/.${1##*/}.stamp
  sort -k1,1 -- "$stamp.work"/*.scp >"$stamp.work/merged"
  mv -- "$stamp.work/merged" "$1.scp"
  finished "$stamp"
}

# train_model OUT PROGRAM ARGUMENT...: run a one-process trainer, with OUT as its last argument, unless OUT is up to
# date. The inputs are the files and directories that the arguments name.
train_model() {
  local out=$1 dir name word inputs=()
  shift
  dir=$(dirname -- "$out") name=$(basename -- "$out" .mdl)
  for word in "${@:2}"; do
    word=${word#--*=}
    [[ $word != */* ]] || inputs+=("${word#scp:}")
  done
  if stale "$dir/.$name.stamp" "$*" "${inputs[@]}" -- "$out"; then
    launch --num-threads "$(threads)" "$dir/log/$name.log" "$@" "$out"
    finished "$dir/.$name.stamp"
  fi
}
