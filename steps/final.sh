# shellcheck shell=bash
# shellcheck disable=SC2154
# Our own system, `final`, with which both recipes end. Source it after steps/recipe.sh.
#
# conf/final/NAME.conf is a front end. Each conf/final/NAME[_VARIANT].gmm makes a subsystem, ssv_NAME[_VARIANT], on it.

final_subsystems=()
for conf in "$recipe_dir"/conf/final/*.gmm; do final_subsystems+=("ssv_$(basename "$conf" .gmm)"); done
our_systems=("${final_subsystems[@]}" final)

train_final_subsystems() {
  local name variant
  for name in "${final_subsystems[@]}"; do
    variant=${name#ssv_}
    alongside steps/subsystems/ssv.sh --gaussians "$(size "$name")" --rank "$(size rank_ssv)" \
      "conf/final/$variant.gmm" "$exp/data" "$exp/feats/${variant%%_*}" "$exp/$name"
  done
  if [ -n "$embeddings" ]; then
    (cd "$SRE_CALLER_DIR" && "$recipe_dir/steps/import_vectors.sh" "$embeddings" "$exp/outside/vectors")
    alongside steps/subsystems/plda.sh "$exp/data" "$exp/outside/vectors" "$exp/outside"
  fi
  await
  for name in "${final_subsystems[@]}" ${embeddings:+outside}; do
    steps/collect_scores.sh "$exp" "$name" "$exp/$name"
  done
}

# make_final_system SUBSYSTEM...: outside vectors cannot be made from audio here, so they get a fusion of their own.
make_final_system() {
  local timing=$exp/feats/mel
  if [ -n "$embeddings" ]; then
    our_systems+=(outside final_outside)
    alongside steps/fuse.sh --side-info "$timing" "$exp" final_outside "$@" outside
  fi
  steps/fuse.sh --side-info "$timing" --short-speech true "$exp" final "$@"
  steps/pack_system.sh "$exp" "$exp/final/final.mdl" "$timing/final.mdl" "$@"
}
