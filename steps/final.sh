# shellcheck shell=bash
# shellcheck disable=SC2154
# Our own system, `final`, with which both recipes end. Source it after steps/recipe.sh.
#
# conf/final/NAME.conf is a front end. Each conf/final/NAME[_VARIANT].gmm makes a subsystem, ssv_NAME[_VARIANT], on it.

final_subsystems=()
for conf in "$recipe_dir"/conf/final/*.gmm; do final_subsystems+=("ssv_$(basename "$conf" .gmm)"); done

# final_system SYSTEM...: add ours to the block diagram. `final` fuses our subsystems with these.
final_system() {
  local name variant
  for name in "${final_subsystems[@]}"; do
    variant=${name#ssv_}
    part "stats_$name" "conf/final/${variant%%_*}.conf" "conf/final/$variant.gmm"
    system "$name" "stats_$name"
  done
  final_inputs=("${final_subsystems[@]}" "$@")
  system final "${final_inputs[@]}" conf/final/mel.conf
  system outside
  system final_outside "${final_inputs[@]}" outside conf/final/mel.conf
}

train_final_subsystems() {
  local name variant stats_only
  for name in "${final_subsystems[@]}"; do
    needed "stats_$name" || continue
    variant=${name#ssv_} stats_only=()
    needed "$name" || stats_only=(--stats-only true)
    alongside steps/subsystems/ssv.sh "${stats_only[@]}" --gaussians "$(size "$name")" --rank "$(size rank_ssv)" \
      "conf/final/$variant.gmm" "$exp/data" "$exp/feats/${variant%%_*}" "$exp/$name"
  done
  if needed outside; then
    (cd "$SRE_CALLER_DIR" && "$recipe_dir/steps/import_vectors.sh" "$embeddings" "$exp/outside/vectors")
    alongside steps/subsystems/plda.sh "$exp/data" "$exp/outside/vectors" "$exp/outside"
  fi
  await
  for name in "${final_subsystems[@]}" outside; do
    needed "$name" || continue
    steps/collect_scores.sh "$exp" "$name" "$exp/$name"
  done
}

# Outside vectors cannot be made from audio here, so they get a fusion of their own.
make_final_system() {
  local timing=$exp/feats/mel
  if needed final_outside; then
    alongside steps/fuse.sh --side-info "$timing" "$exp" final_outside "${final_inputs[@]}" outside
  fi
  if needed final; then
    steps/fuse.sh --side-info "$timing" --short-speech true "$exp" final "${final_inputs[@]}"
    steps/pack_system.sh "$exp" "$exp/final/final.mdl" "$timing/final.mdl" "${final_inputs[@]}"
  fi
}
