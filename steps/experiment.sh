# shellcheck shell=bash
# Which directories are ours to write in, and where an experiment lies; common.sh sources this.
#
# An experiment holds the file .sre_experiment, with the path at which its lists were written.

# is_unused DIR [FIND-TEST...]: whether it is new, or has no entry that passes the tests.
is_unused() {
  local found
  [[ -e $1 || -L $1 ]] || return 0
  [ -d "$1" ] || die "$1 is not a directory; name a new or empty one"
  found=$(find "$(realpath -- "$1")" -mindepth 1 -maxdepth 1 ! -name lost+found "${@:2}" -print -quit) || exit
  [ -z "$found" ]
}

# is_prepared_data DIR: whether steps/prepare_data.sh wrote it. Up to release 0.1.1 that left no mark.
is_prepared_data() {
  [[ -f $1/log/.prepared || (-f $1/train/audio_state && -f $1/log/audio_state) ]] ||
    { [ -d "$1/log" ] && is_unused "$1" ! -name log && is_unused "$1/log" ! -name audio_state ! -name done.work; }
}

# Up to release 0.1.1, an experiment's first file was a lock with a host and a process.
is_unmarked_experiment() {
  [[ -f $1/.lock ]] && grep -qx '[^: ]*:[0-9][0-9]*' "$1/.lock" || return
  is_prepared_data "$1/data" || is_unused "$1" ! -name '.*' ||
    { [[ -f $1/corpus/.corpus || -f $1/stage_times.tsv ]] && is_unused "$1/data"; }
}

# claim_experiment DIR: make it an experiment and lock it, unless it holds someone else's files.
claim_experiment() {
  local experiment
  [[ $1 != *JOB* ]] || die "launchers would replace the JOB in $1 by a number; choose another --exp"
  if [[ ${1//$'\t'/} == *[[:cntrl:]]* ]] || ! iconv -f UTF-8 -t UTF-8 <<<"$1" &>/dev/null; then
    die "${1@Q} holds a control character or is not UTF-8, so no list can name it; choose another --exp"
  fi
  [ -f "$1/.sre_experiment" ] || is_unused "$1" || is_unmarked_experiment "$1" ||
    die "$1 holds files and is not an experiment, so they could be overwritten; give --exp a new or empty directory"
  mkdir -p -- "$1"
  : >>"$1/.sre_experiment"
  lock_experiment "$1"
  find_experiment "$1/"
}

# Every job inherits the lock, so it lasts until the last of them has gone, however the recipe ended.
lock_experiment() {
  local owner
  exec 9>>"$1/.lock"
  if ! flock -n 9; then
    read -r owner <"$1/.lock" || true
    if [[ ${owner%%:*} != "$HOSTNAME" || $(cat "/proc/${owner##*:}/cmdline" 2>/dev/null | wc -c) -gt 0 ]]; then
      die "another run is using $1 (host and process: $owner); wait for it, or choose another --exp"
    fi
    log "waiting for the jobs of an interrupted run to end"
    flock 9
  fi
  echo "$HOSTNAME:$$" >"$1/.lock"
  find "$1" -name '.*.partial' -type f -delete
}

# find_experiment PATH: set `experiment` to the one that holds it, or to nothing. One that was moved or copied is
# first made to name its own files.
find_experiment() {
  local home=''
  experiment=$1
  [[ $experiment == /* ]] || experiment=$PWD/$experiment
  experiment=${experiment%/*}
  while [[ -n $experiment && ! -f $experiment/.sre_experiment ]]; do experiment=${experiment%/*}; done
  [ -n "$experiment" ] || return 0
  IFS= read -r home <"$experiment/.sre_experiment" || true
  [[ $home == "$experiment" ]] || experiment=$(realpath -- "$experiment")
  if [[ $home != "$experiment" || -e $experiment/.relocating ]]; then
    sre-relocate-experiment --verbose=-1 "$experiment" || exit
    [ -z "$home" ] || log "this experiment was moved or copied from $home; its results still count"
  fi
}
