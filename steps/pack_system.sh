#!/usr/bin/env bash
# Copy all that a fusion needs to recognise speakers into <exp>/system.
#
# Usage: steps/pack_system.sh [--cmd CMD] <exp> <fusion.mdl> <front-end.mdl>
#
# The front end is the one whose seconds of speech the fusion was trained with.

# shellcheck source=steps/common.sh
. "$(dirname "$0")/common.sh"

# shellcheck source=utils/parse_options.sh
. parse_options.sh
[ $# -eq 3 ] || usage
exp=$1

# A subsystem's dev stamp changes with its scores, and so with every model that leads to them.
if stale "$exp/.system.stamp" "" "$2" "$3" "$exp"/scores/*/.dev.stamp -- "$exp/system"; then
  launch "$exp/log/pack_system.log" sre-pack-system "$@" "$exp/system"
  finished "$exp/.system.stamp"
fi
log "the recogniser is in $exp/system; see sre-enroll --help"
