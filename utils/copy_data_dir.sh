#!/usr/bin/env bash
# Kaldi's name for sre-copy-data-dir. See --help.
# shellcheck source=path.sh
. "$(dirname "$0")/../path.sh" || exit 1
exec sre-copy-data-dir --print-args=false "$@"
