#!/usr/bin/env bash
# Compute the Baum-Welch statistics of <feats-dir>/<set>.scp, and write <stats-dir>/<set>.scp.
#
# Usage: steps/compute_stats.sh [--sets "SET..."] [--nj N] [--cmd CMD] <ubm> <feats-dir> <stats-dir>

exec "$(dirname "$0")/apply_model.sh" --program sre-compute-stats "$@"
