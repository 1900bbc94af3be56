#!/usr/bin/env bash
# What dist_train.sh and dist_test.sh share. Usage: launch.sh PROCESSES SCRIPT [its arguments]
set -euo pipefail
export OMP_NUM_THREADS="${OMP_NUM_THREADS:-1}"
exec python -m torch.distributed.run --nproc-per-node "$1" \
    --nnodes "${NNODES:-1}" --node-rank "${NODE_RANK:-0}" \
    --master-addr "${MASTER_ADDR:-127.0.0.1}" --master-port "${PORT:-29500}" \
    "$(dirname "$0")/$2" "${@:3}" --launcher pytorch
