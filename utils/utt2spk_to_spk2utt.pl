#!/usr/bin/env bash
# Kaldi's name for sre-invert-utt2spk. See --help.
# shellcheck source=path.sh
. "$(dirname "$0")/../path.sh" || exit 1
exec sre-invert-utt2spk --print-args=false "$@"
