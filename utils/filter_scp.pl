#!/usr/bin/env bash
# Kaldi's name for sre-filter-scp. See --help.
# shellcheck source=path.sh
. "$(dirname "$0")/../path.sh" || exit 1
for word; do
  shift
  [[ $word != -f ]] || word=--field
  set -- "$@" "$word"
done
exec sre-filter-scp --print-args=false "$@"
