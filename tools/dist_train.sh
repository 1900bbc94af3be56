#!/usr/bin/env bash
# Usage: dist_train.sh CONFIG PROCESSES [options of train.py]
# Across machines, set NNODES, NODE_RANK, MASTER_ADDR and PORT on each.
set -euo pipefail
exec "$(dirname "$0")/launch.sh" "${2:?give CONFIG and PROCESSES}" train.py "$1" "${@:3}"
