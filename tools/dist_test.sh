#!/usr/bin/env bash
# Usage: dist_test.sh CONFIG CHECKPOINT PROCESSES [options of test.py]
set -euo pipefail
exec "$(dirname "$0")/launch.sh" "${3:?give CONFIG, CHECKPOINT and PROCESSES}" test.py "$1" "$2" "${@:4}"
