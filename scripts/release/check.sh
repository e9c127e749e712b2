#!/usr/bin/env bash
# The checks before a release, which are too slow for every change. Arguments choose stages; the default is all.
#
#   wheel    builds the wheel from a git URL with the system's compiler and CMake, repairs it with auditwheel into
#            dist/, and tries it in a clean environment
#   web      builds the site, and tests it in Node.js and in Chromium
#   windows  cross-compiles with MinGW-w64, and runs the tests under Wine
#   macos    compiles and links for macOS on arm64, with Zig. Nothing is run
#
# It needs Debian 12, whose GCC 12 and CMake 3.25 are the oldest that we support, with the packages g++, cmake,
# ninja-build, python3-venv, chromium, g++-mingw-w64-x86-64-posix and wine. Every library is fetched: from the network,
# or from the folder that KINETOK_ARCHIVES names.
set -euo pipefail
source "$(dirname "$0")/../lib/toolchain.sh"
work=$cache/release
cd "$root"
fetching=(-G Ninja -DKINETOK_TORCH=OFF -DKINETOK_SYSTEM_LIBRARIES=OFF -DKINETOK_WERROR=ON "-DKINETOK_UFBX_DIR=$ufbx")

[[ -e $work/tools ]] || python3 -m venv "$work/tools"
tool() {
  "$work/tools/bin/pip" install --quiet "$@"
}

check_wheel() {
  tool auditwheel patchelf
  rm -rf "$work/wheel" "$work/clean"
  CMAKE_EXECUTABLE=$(command -v cmake) CMAKE_ARGS="-DKINETOK_SYSTEM_LIBRARIES=OFF -DKINETOK_UFBX_DIR=$ufbx" \
    "$work/tools/bin/pip" wheel --no-deps --wheel-dir "$work/wheel/built" "git+file://$root"
  PATH=$work/tools/bin:$PATH auditwheel repair --wheel-dir "$work/wheel/repaired" "$work"/wheel/built/*.whl
  local wheel=("$work"/wheel/repaired/*-abi3-manylinux*.whl)
  (($(stat -c %s "${wheel[0]}") <= 30000000)) || die "the wheel is over 30 MB"
  python3 -m venv "$work/clean"
  "$work/clean/bin/pip" install --quiet --only-binary :all: "${wheel[0]}"
  "$work/clean/bin/python" scripts/release/check_installed.py
  install -D --mode=644 --target-directory=dist "${wheel[0]}"
}

check_web() {
  KINETOK_BUILD_DIR=$work/web web/build.sh
  tool playwright pytest numpy
  conda_environment "$cache/env-typescript" typescript
  PATH=$cache/env-typescript/bin:$PATH tsc --noEmit --strict --target es2022 web/kinetok.d.ts
  KINETOK_SITE=$work/web/site "$cache/env-web/bin/node" --test tests/web/module.test.mjs
  KINETOK_SITE=$work/web/site "$work/tools/bin/pytest" -q -p no:cacheprovider tests/web
}

check_windows() {
  export WINEPREFIX=$work/wine WINEDEBUG=-all LC_ALL=C.UTF-8
  build=$work/windows
  toolchain=("${fetching[@]}" -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_SYSTEM_PROCESSOR=AMD64
    -DCMAKE_C_COMPILER=x86_64-w64-mingw32-gcc-posix -DCMAKE_CXX_COMPILER=x86_64-w64-mingw32-g++-posix
    -DCMAKE_RC_COMPILER=x86_64-w64-mingw32-windres -DCMAKE_CROSSCOMPILING_EMULATOR=wine)
  configure -DKINETOK_TESTS=ON
  compile all
  wineboot --init
  # That test runs the CUDA kernel's code on threads with std::barrier, which can hang with MinGW.
  wine "$build/bin/kinetok_tests.exe" --gtest_brief=1 '--gtest_filter=-LevelSearch.TheDeviceCode*'
  wine "$build/bin/kinetok_core_tests.exe" --gtest_brief=1
  ctest --test-dir "$build" --output-on-failure --no-tests=error -R CExample
}

check_macos() {
  tool ziglang
  build=$work/macos
  mkdir -p "$build"
  local name zig
  zig=$(echo "$work"/tools/lib/python*/site-packages/ziglang/zig)
  for name in cc c++; do printf '#!/bin/sh\nexec "%s" %s -target aarch64-macos.13.3 "$@"\n' "$zig" $name >"$build/$name"; done
  for name in ar ranlib; do printf '#!/bin/sh\nexec "%s" %s "$@"\n' "$zig" $name >"$build/$name"; done
  chmod +x "$build"/{cc,c++,ar,ranlib}
  toolchain=("${fetching[@]}" -DCMAKE_SYSTEM_NAME=Darwin -DCMAKE_SYSTEM_PROCESSOR=arm64 "-DCMAKE_C_COMPILER=$build/cc"
    "-DCMAKE_CXX_COMPILER=$build/c++" "-DCMAKE_AR=$build/ar" "-DCMAKE_RANLIB=$build/ranlib"
    -DCMAKE_INSTALL_NAME_TOOL=true -DKINETOK_INSTALL=OFF)
  configure -DKINETOK_TESTS=OFF
  compile kinetok kinetok_lib_core kinetok_lib_runtime
}

(($# > 0)) || set -- wheel web windows macos
for stage in "$@"; do
  [[ $(type -t "check_$stage") == function ]] || die "unknown stage $stage"
  say "release: $stage (after $SECONDS s)"
  "check_$stage"
done
say "the release checks passed in $SECONDS s"
