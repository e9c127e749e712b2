#!/usr/bin/env bash
# Cross-compiles the runtime for aarch64, and runs its tests and the released files under qemu. Arguments go to ctest.
# It needs Debian or a system like it, with g++-aarch64-linux-gnu and qemu-user, and unpacks the libraries for itself.
set -euo pipefail
export KINETOK_BUILD_DIR=${KINETOK_BUILD_DIR:-$(dirname "$0")/../../build-arm}
source "$(dirname "$0")/../lib/toolchain.sh"

for program in aarch64-linux-gnu-g++ qemu-aarch64 apt-get cmake; do
  command -v $program >/dev/null || die "found no $program"
done

# apt gets lists of its own, so that the system's packages and architectures stay as they are.
libraries=$cache/arm64
packages=(nlohmann-json3-dev lib{cli11,hwy,xxhash,utfcpp,zip,png,meshoptimizer,fast-float,tinyxml2,eigen3,gmock,rapidcheck}-dev)
if [[ $(cat "$libraries/.kinetok-packages" 2>/dev/null) != "${packages[*]}" ]]; then
  say "unpacking arm64 packages into $libraries"
  rm -rf "$libraries"
  mkdir -p "$libraries"/apt/{lists,archives}/partial
  apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::State=$libraries/apt"
    -o Dir::State::status=/dev/null -o "Dir::Cache=$libraries/apt" -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update
  "${apt[@]}" install --yes --download-only --no-install-recommends "${packages[@]}" >/dev/null
  for package in "$libraries"/apt/archives/*.deb; do dpkg-deb --extract "$package" "$libraries"; done
  rm -rf "$libraries/apt"
  find "$libraries" -type l -lname '/*' -printf '%l\0%p\0' | while read -r -d '' target && read -r -d '' link; do
    ln -sfn "$libraries$target" "$link"
  done
  echo "${packages[*]}" >"$libraries/.kinetok-packages"
fi

toolchain=(-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc
  -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ "-DCMAKE_SYSROOT=$libraries" -DCMAKE_CXX_FLAGS=-Wno-psabi
  -DCMAKE_FIND_ROOT_PATH_MODE_{LIBRARY,INCLUDE,PACKAGE}"=ONLY" -DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=NEVER
  "-DCMAKE_CROSSCOMPILING_EMULATOR=qemu-aarch64;-cpu;cortex-a72;-L;$libraries" -DKINETOK_TORCH=OFF -DKINETOK_WERROR=ON
  "-DKINETOK_UFBX_DIR=$ufbx")
configure -DKINETOK_TESTS=ON
compile all
exec ctest --test-dir "$build" --output-on-failure --no-tests=error --parallel "$(nproc)" "$@"
