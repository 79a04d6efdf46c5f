#!/usr/bin/env bash
# Kaldi's name for sre-combine-data. See --help.
# shellcheck source=path.sh
. "$(dirname "$0")/../path.sh" || exit 1
exec sre-combine-data --print-args=false "$@"
