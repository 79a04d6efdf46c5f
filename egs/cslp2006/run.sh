#!/usr/bin/env bash
# IIR's system for CSLP 2006: GMM-UBM on MFCC and TDCT, GLDS-SVM on MFCC and LPCC, fused by an MLP.
#
# Usage: run.sh [options]

if [ ! -d "$(dirname "$0")/steps" ]; then
  echo "$0: error: its link 'steps' is not a link; clone again with git -c core.symlinks=true" >&2
  exit 1
fi
# shellcheck source=steps/recipe.sh
. "$(dirname "$0")/steps/recipe.sh"
# shellcheck source=steps/final.sh
. "$(dirname "$0")/steps/final.sh"
start_recipe "$@"

lists=$exp/data feats=$exp/feats
subsystems=(mfcc_gmm tdct_gmm mfcc_svm lpcc_svm)

if stage 0 "Prepare the data"; then
  prepare_data --channels telephone
fi

if stage 1 "Detect speech and extract features"; then
  steps/train_vad.sh "$lists/train_ubm" "$exp/vad"
  steps/make_features.sh --vad-model "$exp/vad/final.mdl" --skip-bad-audio "$skip_bad_audio" \
    "$lists" "$feats" conf/{mfcc,lpcc,tdct}.conf conf/final/*.conf
  steps/choose_sizes.sh --sizes "$sizes" conf/sizes "$lists" "$feats/mfcc/train.seconds" "$exp/sizes.tsv"
fi

if stage 2 "Train the UBMs"; then
  landline=$lists/train_ubm/landline:$(size landline_gaussians)
  cellular=$lists/train_ubm/cellular
  steps/train_ubm.sh "$feats/mfcc/train.scp" "$exp/ubm_mfcc" "$landline" "$cellular:$(size cellular_gaussians)"
  tdct=(--parts-dir "$exp/ubm_tdct_parts" "$feats/tdct/train.scp")
  steps/train_ubm.sh "${tdct[@]}" "$exp/ubm_tdct_single" "$landline" "$cellular:$(size cellular_gaussians)"
  steps/train_ubm.sh "${tdct[@]}" "$exp/ubm_tdct_cross" "$landline" "$cellular:$(size tdct_cellular_gaussians)"
fi

if stage 3 "GMM-UBM subsystems"; then
  steps/subsystems/gmm_ubm.sh "$lists" "$exp/ubm_mfcc/final.mdl" "$feats/mfcc" "$exp/mfcc_gmm"
  for route in single cross; do
    alongside steps/subsystems/gmm_ubm.sh --route $route \
      "$lists" "$exp/ubm_tdct_$route/final.mdl" "$feats/tdct" "$exp/tdct_gmm/$route"
  done
  await
  alongside steps/collect_scores.sh "$exp" mfcc_gmm "$exp/mfcc_gmm"
  alongside steps/collect_scores.sh "$exp" tdct_gmm "$exp"/tdct_gmm/{single,cross}
fi

if stage 4 "GLDS-SVM subsystems"; then
  for name in mfcc lpcc; do
    alongside steps/subsystems/glds.sh --background-size "$(size background)" --cohort-size "$(size cohort)" \
      "$lists" "$feats/$name" "$exp/${name}_svm"
  done
  await
  for name in mfcc_svm lpcc_svm; do
    alongside steps/collect_scores.sh "$exp" $name "$exp/$name"
  done
fi

if stage 5 "Fuse by MLP"; then
  steps/fuse.sh --method mlp "$exp" fusion "${subsystems[@]}"
fi

if stage 6 "Our subsystems: soft supervectors"; then
  train_final_subsystems
fi

if stage 7 "Calibrate our final system, and pack it"; then
  make_final_system "${final_subsystems[@]}" mfcc_gmm
fi

if stage 8 "Report"; then
  steps/report.sh --paper cslp2006 "$exp" "${subsystems[@]}" fusion "${our_systems[@]}"
fi
end_stage
