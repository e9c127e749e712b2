#!/usr/bin/env bash
# On a machine with a GPU: builds against the installed PyTorch, runs the LibTorch tests on the CPU and on CUDA, and
# benchmarks. It needs nvcc and CMake. Without a network, install the small libraries, or pass their sources with
# KINETOK_CMAKE_ARGS="-DFETCHCONTENT_SOURCE_DIR_<NAME>=<folder> ...".
set -euo pipefail
export KINETOK_CUDA=1
export KINETOK_BUILD_DIR=${KINETOK_BUILD_DIR:-$(dirname "$0")/../build-gpu}
source "$(dirname "$0")/lib/toolchain.sh"

nvidia-smi -L || die "found no GPU"
KINETOK_LIBTORCH=${KINETOK_LIBTORCH:-$(python3 -c 'import torch; print(torch.__path__[0])')}
choose_toolchain
configure -DKINETOK_TESTS=ON
compile kinetok_torch_tests

# With this set, a CUDA test that would be skipped fails.
KINETOK_REQUIRE_CUDA=1 "$build/bin/kinetok_torch_tests" --gtest_brief=1
for shape in pose mesh wide; do
  for precision in fp32 bf16; do
    echo "$precision: $("$build/bin/kinetok" bench "$shape" --json --device cuda --precision "$precision")"
  done
done
