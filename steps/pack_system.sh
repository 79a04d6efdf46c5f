#!/usr/bin/env bash
# Copy all that a fusion needs to recognise speakers into <exp>/system.
#
# Usage: steps/pack_system.sh [--cmd CMD] <exp> <fusion.mdl> <front-end.mdl> <subsystem>...
#
# The subsystems are the fusion's inputs, and the front end is the one whose seconds of speech it was trained with.
# A system that is there already moves to <exp>/system/earlier, where its enrolled speakers still find it.

# shellcheck source=steps/common.sh
. "$(dirname "$0")/common.sh"

# shellcheck source=utils/parse_options.sh
. parse_options.sh
[ $# -ge 4 ] || usage
exp=$1

# A subsystem's dev stamp changes with its scores, and so with every model that leads to them.
stamps=()
for name in "${@:4}"; do stamps+=("$exp/scores/$name"/{.dev.stamp,subsystem}); done
if stale "$exp/.system.stamp" "" "$2" "$3" "${stamps[@]}" -- "$exp/system"; then
  launch "$exp/log/pack_system.log" sre-pack-system "${@:1:3}" "$exp/system"
  finished "$exp/.system.stamp"
fi
log "the recogniser is in $exp/system; see sre-enroll --help"
