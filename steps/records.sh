# shellcheck shell=bash
# Records say how a step's output is made from audio: a role and a model's file on each line, in the order of use.
#
#   <table-dir>/chain                 front_end, then any extractor
#   <dir>/branch                      route, its tables' chain, backend, and any cohort
#   <exp>/scores/<system>/subsystem   its branches
#
# Paths are relative to the record, so that an experiment can move. A table from elsewhere has no chain.

# read_record FILE: its lines, if it exists, with paths from the current directory.
read_record() {
  local role value
  [ ! -f "$1" ] || while read -r role value; do
    [ "$role" = route ] || value=${1%/*}/$value
    printf '%s %s\n' "$role" "$value"
  done <"$1"
}

# write_record FILE: from such lines on standard input.
write_record() {
  local role value text=''
  while read -r role value; do
    [ "$role" = route ] || value=$(realpath -sm --relative-to="${1%/*}" -- "$value")
    text+="$role $value"$'\n'
  done
  [[ -f $1 && $(<"$1")$'\n' == "$text" ]] || printf %s "$text" >"$1"
}
