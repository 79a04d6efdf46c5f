#!/usr/bin/env bash
# Kaldi's name for the Slurm launcher, sre/launch/slurm.py. See --help.
# shellcheck source=path.sh
[[ -n ${SRE_PYTHON:-} ]] || . "$(dirname "$0")/../path.sh" || exit 1
exec "${SRE_PYTHON:-python}" -P -m sre.launch.slurm "$@"
