#!/usr/bin/env bash
# Kaldi's name for sre-invert-spk2utt. See --help.
# shellcheck source=path.sh
. "$(dirname "$0")/../path.sh" || exit 1
exec sre-invert-spk2utt --print-args=false "$@"
