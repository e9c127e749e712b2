#!/usr/bin/env bash
# Tests what users install: the CMake package, through the examples, and the Python package. It needs a conda tool, and
# the build folder of scripts/test.sh, in whose `packages` it works.
set -euo pipefail
source "$(dirname "$0")/../lib/toolchain.sh"

conda_tool >/dev/null || die "the packages are tested with micromamba, mamba or conda, and there is none"
choose_toolchain
work=$build/packages
sample=$root/tests/released/v1/skeleton

cmake --install "$build" --prefix "$work/prefix" >/dev/null
for example in c streaming own_model; do
  cmake -S "$root/examples/$example" -B "$work/$example" "${toolchain[@]}" "-Dkinetok_ROOT=$work/prefix" \
    -DCMAKE_EXPORT_COMPILE_COMMANDS=ON --no-warn-unused-cli -DCMAKE_{C,CXX}_FLAGS='-Wall -Wextra -Werror' >/dev/null
  cmake --build "$work/$example"
done
"$work/c/round_trip" | tail -n 1
"$work/prefix/bin/kinetok" train --help >/dev/null
"$work/prefix/bin/kinetok" inspect humanoid_hands | grep -q "file: $work/prefix/share" || die "the models are not installed"
sed '1,/^Frame Time/d' "$sample/clip.bvh" | "$work/streaming/streaming" "$sample/model.safetensors" >"$work/tokens.txt"
if ldd "$work/streaming/streaming" | grep libtorch; then die "kinetok::runtime must not load LibTorch"; fi
"$work/own_model/own_model" | awk '{ print } END { exit !($NF > 0.9) }' || die "the own_model example did not learn"

# PyTorch brings a LibTorch of its own, so the package is built in an environment that has only that one.
KINETOK_PYTHON=1 cuda=0 use_conda
python=$cache/env-python/bin/python
pip_install() { "$python" -m pip install --quiet --root-user-action ignore "$@"; }
pip_install 'nanobind==3.*' nanobind-backend 'transformers==5.27.*' accelerate
# The build folder stays. It lies beside the tests' own, so that a compiler cache sees the same relative paths in both.
CMAKE_ARGS="${toolchain[*]} ${KINETOK_CMAKE_ARGS:-}" CMAKE_BUILD_PARALLEL_LEVEL=$(nproc) \
  pip_install --no-build-isolation --no-deps --force-reinstall -Cbuild-dir="$build-python" "$root"
CMAKE_ARGS="${toolchain[*]} ${KINETOK_CMAKE_ARGS:-}" CMAKE_BUILD_PARALLEL_LEVEL=$(nproc) \
  pip_install --no-build-isolation --no-deps --force-reinstall -Cbuild-dir="$build-trainer" "$root/trainer"
"$python" -m pytest -q --durations=5 -p no:cacheprovider "$root/tests/python"
"$python" -c 'import sys, numpy as np; np.testing.assert_array_equal(np.loadtxt(sys.argv[1]), np.load(sys.argv[2]))' \
  "$work/tokens.txt" "$sample/tokens.npy"
