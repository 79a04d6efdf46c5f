#!/usr/bin/env bash
# JFA: linear scoring, and TZ-norm.
#
# Usage: steps/subsystems/jfa.sh [--gender male|female] [--cohort-size N] <data-root> <jfa> <stats-dir> <dir>

# shellcheck source=steps/subsystems/common.sh
. "$(dirname "$0")/common.sh"

# shellcheck source=utils/parse_options.sh
. parse_options.sh
[ $# -eq 4 ] || usage
data=$1 jfa=$2 stats=$3 dir=$(make_dir "$4")

[ "$dir/final.mdl" -ef "$jfa" ] || ln -srf -- "$jfa" "$dir/final.mdl"
score "$stats" "$dir" all --norm tz
