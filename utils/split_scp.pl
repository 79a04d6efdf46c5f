#!/usr/bin/env bash
# Kaldi's name for sre-split-scp. See --help.
# shellcheck source=path.sh
. "$(dirname "$0")/../path.sh" || exit 1
if [[ ${1-} == -j && ${3-} =~ ^[0-9]+$ ]]; then
  if [[ ${4-} == --one-based ]]; then
    set -- "--part=$3/$2" "${@:5}"
  else
    set -- "--part=$((10#$3 + 1))/$2" "${@:4}"
  fi
fi
exec sre-split-scp --print-args=false "$@"
