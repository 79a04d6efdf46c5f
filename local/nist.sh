#!/usr/bin/env bash
# Write data directories for NIST SRE 2010. Tested on a miniature tree only, not on the real corpora.
#
# Usage: local/nist.sh --corpus-dir DIR --sre2006 DIR [options] <out-dir>
#   --corpus-dir DIR        the 2010 evaluation, with data/, train/, trials/ and keys/
#   --task core|extended    which lists (default core)
#   --train-list F, --trial-index F, --trial-key F, --model-key F
#                           in place of the task's usual files
#   --use-key false         list every trial of the index, without labels, as a submission needs
#   --sre2004 DIR, --sre2005 DIR, --sre2006 DIR, --sre2008 DIR, --swb2-phase2 DIR, --swb2-phase3 DIR, --swb-cellular2 DIR
#                           the earlier corpora, at least one: Kaldi data directories, or trees of SPHERE files
#   --speaker-list F        who speaks in those trees: speaker_list of OpenSLR resource 15
#   --dev-speakers N        earlier speakers held out as dev (default: 15%, up to 200)
#   --max-trials N          dev's non-target trials

# shellcheck source=local/common.sh
. "$(dirname "$0")/common.sh"

paths=(train_list trial_index trial_key model_key speaker_list sre200{4,5,6,8} swb2_phase{2,3} swb_cellular2)
for option in "${paths[@]}" task use_key; do declare "$option="; done
unset eval_speakers train_seconds enroll_seconds test_seconds # NIST's lists fix these, so they are no options here.
# shellcheck source=utils/parse_options.sh
. parse_options.sh
[ $# -eq 1 ] || usage
[ -n "$corpus_dir" ] || die "give --corpus-dir: the 2010 evaluation, with data/, train/, trials/ and keys/"

sources=()
for option in corpus_dir "${paths[@]}"; do
  [ -n "${!option}" ] || continue
  declare "$option=$(users_path "${!option}")"
  [ -e "${!option}" ] || die "${!option}: no such file or directory; check --${option//_/-}"
  sources+=("${!option}")
done
out=$(claim_output "$1" "${sources[@]}")

collect_given "${paths[@]}" task use_key dev_speakers max_trials
[[ ${SRE_RESUME:-} != check ]] || SRE_RESUME= # Lists are made whatever --stage says; later steps see what changed.
if stale "$out/lists.done" "${given[*]} $(source_state "${sources[@]}")" -- \
  "$out/summary.txt" "$out"/{dev,eval}_{enroll,test} "${training_sets[@]/#/$out/}"; then
  drop_if_code_changed "$out/durations.json"
  sre-prepare-nist --print-args=false "${given[@]}" "$corpus_dir" "$out"
  finished "$out/lists.done"
else
  cat -- "$out/summary.txt"
fi
