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

# The block diagram: each system, and then what it is made from.
system mfcc_gmm conf/mfcc.conf
system tdct_gmm conf/tdct.conf
system mfcc_svm conf/mfcc.conf
system lpcc_svm conf/lpcc.conf
subsystems=(mfcc_gmm tdct_gmm mfcc_svm lpcc_svm)
system fusion "${subsystems[@]}"
final_system mfcc_gmm

start_recipe "$@"
lists=$exp/data feats=$exp/feats

if stage 0 "Prepare the data"; then
  prepare_data --channels telephone
fi

if stage 1 "Detect speech and extract features"; then
  steps/train_vad.sh "$lists/train_ubm" "$exp/vad"
  make_features conf/mfcc.conf --vad-model "$exp/vad/final.mdl"
fi

if stage 2 "Train the UBMs"; then
  landline=$lists/train_ubm/landline:$(size landline_gaussians)
  cellular=$lists/train_ubm/cellular
  if needed mfcc_gmm; then
    steps/train_ubm.sh "$feats/mfcc/train.scp" "$exp/ubm_mfcc" "$landline" "$cellular:$(size cellular_gaussians)"
  fi
  if needed tdct_gmm; then
    tdct=(--parts-dir "$exp/ubm_tdct_parts" "$feats/tdct/train.scp")
    steps/train_ubm.sh "${tdct[@]}" "$exp/ubm_tdct_single" "$landline" "$cellular:$(size cellular_gaussians)"
    steps/train_ubm.sh "${tdct[@]}" "$exp/ubm_tdct_cross" "$landline" "$cellular:$(size tdct_cellular_gaussians)"
  fi
fi

if stage 3 "GMM-UBM subsystems"; then
  needed mfcc_gmm && steps/subsystems/gmm_ubm.sh "$lists" "$exp/ubm_mfcc/final.mdl" "$feats/mfcc" "$exp/mfcc_gmm"
  for route in single cross; do
    needed tdct_gmm && alongside steps/subsystems/gmm_ubm.sh --route $route \
      "$lists" "$exp/ubm_tdct_$route/final.mdl" "$feats/tdct" "$exp/tdct_gmm/$route"
  done
  await
  needed mfcc_gmm && alongside steps/collect_scores.sh "$exp" mfcc_gmm "$exp/mfcc_gmm"
  needed tdct_gmm && alongside steps/collect_scores.sh "$exp" tdct_gmm "$exp"/tdct_gmm/{single,cross}
fi

if stage 4 "GLDS-SVM subsystems"; then
  for name in mfcc lpcc; do
    needed ${name}_svm || continue
    alongside steps/subsystems/glds.sh --background-size "$(size background)" --cohort-size "$(size cohort)" \
      "$lists" "$feats/$name" "$exp/${name}_svm"
  done
  await
  for name in mfcc_svm lpcc_svm; do
    needed $name && alongside steps/collect_scores.sh "$exp" $name "$exp/$name"
  done
fi

if stage 5 "Fuse by MLP"; then
  needed fusion && steps/fuse.sh --method mlp "$exp" fusion "${subsystems[@]}"
fi

if stage 6 "Our subsystems: soft supervectors"; then
  train_final_subsystems
fi

if stage 7 "Calibrate our final system, and pack it"; then
  make_final_system
fi

if stage 8 "Report"; then
  report cslp2006
fi
end_stage
