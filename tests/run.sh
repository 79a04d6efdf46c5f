#!/usr/bin/env bash
# Usage: tests/run.sh [--slow] [pytest options] [paths from the checkout's root]
set -euo pipefail
cd "$(dirname "$0")/.."
. ./path.sh

if ! "$SRE_PYTHON" -c 'import hypothesis, pytest' 2>/dev/null; then
  echo "$0: ERROR: the test tools are missing; run: $(printf %q "$SRE_PYTHON") -m pip install -e '.[test]'" >&2
  exit 1
fi
exec "$SRE_PYTHON" -m pytest "$@"
