#!/usr/bin/env bash
# Kaldi's name for sre-validate-data-dir. See --help.
# shellcheck source=path.sh
. "$(dirname "$0")/../path.sh" || exit 1
exec sre-validate-data-dir --print-args=false "$@"
