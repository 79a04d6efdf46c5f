# shellcheck shell=bash
# shellcheck disable=SC2154
# Resuming; common.sh sources this. A stamp file records the code, settings, inputs and outputs of finished work:
#
#   if stale STAMP "SETTINGS" INPUT... -- OUTPUT...; then
#     ...
#     finished STAMP
#   fi
#
# Inputs and outputs are files, which need not exist, or directories, which stand for the files directly in them. An
# scp file stands for its archives too. STAMP.work is a directory for checkpoints: it survives an interruption only
# while the code, settings and inputs stay the same, and `finished` removes it. A stamp holds no times, and does not
# say where its experiment lies, so it stays true in a copy.
#
# Recipes set SRE_RESUME to `force` for the stage that --stage names, and to `check` for those before it.
declare -A stamp_inputs stamp_outputs audio_digests

# `set -e` is off in a condition, which is where this function runs.
stale() {
  local stamp=$1 settings=$2 inputs=() state recorded='' experiment
  shift 2
  while [ "$1" != -- ]; do
    inputs+=("$1")
    shift
  done
  shift
  digest_code
  find_experiment "$stamp"
  state="code: $SRE_CODE"$'\n'"settings: $(placeless "$settings")"$'\n'$(file_states inputs "${inputs[@]}")
  [ ! -f "$stamp" ] || recorded=$(<"$stamp")
  if [[ ${SRE_RESUME:-} != force && $recorded == "$state"$'\noutputs:\n'* ]] &&
    [[ $recorded == "$state"$'\noutputs:\n'"$(file_states outputs "$@")" ]]; then
    [ -n "${SRE_STAGE:-}" ] || log "$1 is up to date"
    return 1
  fi
  [[ -z $recorded || $recorded == "code: $SRE_CODE"$'\n'* ]] ||
    explain_once "the code of sre or its steps has changed, so the earlier results are out of date"
  [[ ${SRE_RESUME:-} != check ]] ||
    die "stage $SRE_STAGE is missing or out of date ($1); run without --stage, or with --stage ${SRE_STAGE%% *}"
  if [[ ${SRE_RESUME:-} == force || ! -f $stamp.work/inputs || $(<"$stamp.work/inputs") != "$state" ]]; then
    rm -rf -- "$stamp.work"
  fi
  { rm -f -- "$stamp" && mkdir -p -- "$stamp.work" && printf '%s\n' "$state" >"$stamp.work/inputs"; } ||
    die "cannot write $stamp.work; is the disk full?"
  stamp_inputs[$stamp]=$state
  stamp_outputs[$stamp]=$(printf '%s\n' "$@")
}

finished() {
  local stamp=$1 outputs experiment
  find_experiment "$stamp"
  mapfile -t outputs <<<"${stamp_outputs[$stamp]}"
  printf '%s\noutputs:\n%s\n' "${stamp_inputs[$stamp]}" "$(file_states outputs "${outputs[@]}")" \
    >"$stamp.work/stamp"
  mv -- "$stamp.work/stamp" "$stamp"
  rm -rf -- "$stamp.work"
  [ -z "${SRE_WORK_LOG:-}" ] || printf '%s\n' "$stamp" >>"$SRE_WORK_LOG"
}

# digest_code: set SRE_CODE, once for a recipe or a step and all that it starts.
digest_code() {
  [ -n "${SRE_CODE:-}" ] || SRE_CODE=$(sre-digest-code --print-args=false -- "$steps_dir") || exit
  export SRE_CODE
}

# digest_audio DATA-ROOT DIR [OPTION...]: fill audio_digests, by set, for the settings of work that reads audio. DIR
# is that work's. The options are those of sre-stat-audio.
digest_audio() {
  local experiment record=$2/.audio set digest changed=() states
  find_experiment "$record"
  export SRE_AUDIO_MEMO=${experiment:-$2}/.digests/audio.json
  states=$(sre-stat-audio --print-args=false "${@:3}" -- "$1")
  [ ! -f "$record" ] || while read -r set digest _; do audio_digests[$set]=$digest; done <"$record"
  while read -r set digest; do
    [[ $digest == "${audio_digests[$set]:-}"* ]] || changed+=("$set")
    audio_digests[$set]=$digest
  done <<<"$states"
  [ ${#changed[@]} -eq 0 ] ||
    explain_once "the audio has changed, so what was made from it is out of date" "${changed[*]/#./${1##*/}}"
  printf '%s\n' "$states" >"$record"
}

# explain_once CAUSE [DETAIL]: many steps find the same cause. A recipe's steps share the file SRE_EXPLAINED.
explain_once() {
  [[ ! -f ${SRE_EXPLAINED:-} ]] || explained=$(<"$SRE_EXPLAINED")
  [[ ${explained:-} != *"$1"* ]] || return 0
  explained+=$1
  [ -z "${SRE_EXPLAINED:-}" ] || printf '%s\n' "$1" >>"$SRE_EXPLAINED"
  log "$1${2:+ ($2)}"
}

# placeless TEXT: without the paths of $experiment and of the toolkit.
placeless() {
  local text=$1
  [ -z "$experiment" ] || text=${text//"$experiment/"/./}
  printf '%s\n' "${text//"$SRE_ROOT/"/\$SRE_ROOT/}"
}

# file_states inputs|outputs PATH...: files by content, so that saving or making one again with the same result redoes
# nothing. Models and archives are too large to read: they count by their size, their start and the digest that they
# carry. Only the work that wrote them reads them whole, if they are small.
file_states() (
  local role=$1 path file files=() indexes=() scp_files=() sealed=() plain=() small=(-size -32768k -exec cksum {} +)
  shift
  shopt -s dotglob
  for path; do
    [[ $path == /* ]] || path=$PWD/$path
    if [ -d "$path" ]; then
      for file in "$path"/*; do
        # In prepared data, audio_state tells what the audio is; wav.scp only where it lies.
        [[ $role == inputs && $file == */wav.scp && -f $path/../train/audio_state ]] || files+=("$file")
      done
    else
      files+=("$path")
      [[ $path != *.scp || $path == */wav.scp || ! -f $path ]] || indexes+=("$path")
    fi
  done
  [ ${#indexes[@]} -eq 0 ] || mapfile -t -O ${#files[@]} files < <(
    awk 'sub(/:[0-9]+(\[.*\])?$/, "") && sub(/^[^ \t]+[ \t]+/, "") && !seen[$0]++' "${indexes[@]}"
  )
  for file in "${files[@]}"; do
    [ -f "$file" ] || continue
    [[ $file == /* ]] || file=$PWD/$file
    if [[ $file == *.scp ]]; then
      scp_files+=("$file")
    elif [[ $file == *.mdl ]]; then
      sealed+=("$file")
    elif [ -f "$file.fingerprint" ]; then
      sealed+=("$file") plain+=("$file.fingerprint")
    else
      plain+=("$file")
    fi
  done
  placeless "$(
    if [ ${#scp_files[@]} -gt 0 ]; then
      printf '%s\n' "${scp_files[@]}"
      home=${experiment:-}/ awk 'BEGIN { home = " " ENVIRON["home"] } FNR == 1 { print "" }
        at = index($0, home) { $0 = substr($0, 1, at) "./" substr($0, at + length(home)) } 1' "${scp_files[@]}" | cksum
    fi
    if [ ${#sealed[@]} -gt 0 ]; then
      head -qc 65536 "${sealed[@]}" | cksum
      if [ "$role" = inputs ]; then
        stat -Lc '%s %n' "${sealed[@]}"
      else
        find -L "${sealed[@]}" "${small[@]}" -o -printf '%s %p\n'
      fi
    fi
    [ ${#plain[@]} -eq 0 ] || find -L "${plain[@]}" "${small[@]}" -o -printf 'large %i-%s-%C@ %p\n' | sum_large_files
  )" | sort
)

# A large file is read once for each inode, size and time of change, which no program can set.
sum_large_files() {
  local sum version file memo=${experiment:-$(dirname -- "$stamp")}/.digests
  while read -r sum version file; do
    if [ "$sum" = large ]; then
      if [ -s "$memo/$version" ]; then
        sum=$(<"$memo/$version")
      else
        sum=$(cksum <"$file")
        { mkdir -p -- "$memo" && echo "$sum" >"$memo/$version"; } || true # It only saves time.
      fi
      read -r sum version <<<"$sum"
    fi
    printf '%s %s %s\n' "$sum" "$version" "$file"
  done
}
