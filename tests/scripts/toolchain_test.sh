#!/usr/bin/env bash
set -euo pipefail
source "$(dirname "$0")/../../scripts/lib/toolchain.sh"

# A machine with these lines of "driver, compute capability".
nvidia-smi() {
  [[ -n $gpus ]] || return 9
  if [[ $1 == -L ]]; then echo "GPU 0"; elif [[ $gpus == ancient ]]; then return 2; else printf '%b\n' "$gpus"; fi
}

expect() {
  local gpus=$1 found
  found=$(fitting_cuda 2>&1) || true
  [[ $found == *"$2"* ]] || die "for '$1', expected '$2' and found '$found'"
}

expect '' 13.0
expect '580.65.06, 9.0' 13.0
expect '590.44, 12.0' 13.0
expect '580.65.06, 7.0' 12.9
expect '580.65.06, 12.0\n580.65.06, 7.0' 12.9
expect '535.183.01, 8.0' 12.9
expect '515.43, 8.0' 'no LibTorch fits driver 515.43'
expect '580.65.06, 5.2' 'compute capability 5.2'
expect ancient 'older than 525'
