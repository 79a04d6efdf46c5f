#!/usr/bin/env bash
# Kaldi's name for sre-split-data. See --help.
# shellcheck source=path.sh
. "$(dirname "$0")/../path.sh" || exit 1
exec sre-split-data --print-args=false "$@"
