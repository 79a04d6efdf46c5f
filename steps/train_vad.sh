#!/usr/bin/env bash
# Train the energy GMMs of the gmm voice activity detector on a sample of a data directory.
#
# Usage: steps/train_vad.sh [--num-gauss N] [--max-utterances N] [--labels VAD.scp] [--cmd CMD] <data-dir> <dir>
#
# Writes <dir>/final.mdl. Without --labels (one 0 or 1 per 10 ms), the audio labels itself.

# shellcheck source=steps/common.sh
. "$(dirname "$0")/common.sh"

num_gauss=64
max_utterances=200
labels=
# shellcheck source=utils/parse_options.sh
. parse_options.sh
[ $# -eq 2 ] || usage
data=$(realpath -s -- "$1")
dir=$(make_dir "$2")

options=(--num-gauss="$num_gauss" --max-utterances="$max_utterances" ${labels:+"--labels=scp:$labels"})
digest_audio "$data" "$dir" --sets=.
if stale "$dir/.done" "${options[*]} ${audio_digests[.]}" "$data"/{segments,reco2file_and_channel} \
  ${labels:+"$labels"} -- "$dir/final.mdl"; then
  launch "$dir/log/train_vad.log" sre-train-vad "${options[@]}" "$data" "$dir/final.mdl"
  finished "$dir/.done"
fi
