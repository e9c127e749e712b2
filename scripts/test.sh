#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests. Arguments go to ctest, as in: scripts/test.sh -R Codebook
# Checks on real data run if KINETOK_DATA names its folder.
set -euo pipefail
source "$(dirname "$0")/lib/toolchain.sh"

choose_toolchain
configure -DKINETOK_TESTS=ON
compile all
exec ctest --test-dir "$build" --output-on-failure --no-tests=error --parallel "$(nproc)" "$@"
