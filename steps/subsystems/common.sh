# shellcheck shell=bash
# What the subsystem steps share. Each trains its back ends in <dir> and scores dev and eval with them.

steps=$(dirname "${BASH_SOURCE[0]}")/..
# shellcheck source=steps/common.sh
. "$steps/common.sh"

gender=all
cohort_size=500

# list ROLE [CHANNEL-GROUP]: the directory of a role's training list, for $gender.
list() {
  local path=${data:?}/train_$1 subset
  for subset in "$gender" "${2:-all}"; do
    [ "$subset" = all ] || path+=/$subset
  done
  echo "$path"
}

# channel_groups ROLE: the channel groups that get a projection of their own, then `all` for every other trial. A group
# needs ten speakers with two recordings each, and is pointless if it is the whole list.
channel_groups() {
  local group
  for group in telephone microphone; do
    if awk 'NF > 2 { n++ } END { exit n < 10 }' "$(list "$1" $group)/spk2utt" &&
      ! cmp -s "$(list "$1" $group)/utt2spk" "$(list "$1")/utt2spk"; then
      echo $group
    fi
  done
  echo all
}

# score TABLE-DIR DIR CHANNEL-GROUP [OPTION...]
score() {
  local route=$gender+$3
  route=${route#all+}
  "$steps/score.sh" --nj "$nj" --cmd "$cmd" --route "${route%+all}" --cohort-size "$cohort_size" "${@:4}" \
    "${data:?}" "$1" "$2"
}
