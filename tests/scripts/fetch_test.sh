#!/usr/bin/env bash
# fetch_test.sh CMAKE: `kinetok_fetch` takes an archive from a local folder, and refuses one that is changed or missing.
set -euo pipefail
cmake=$1
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

mkdir library archives project
echo 'add_library(made INTERFACE)' >library/CMakeLists.txt
tar -czf archives/made.tar.gz library
cat >project/CMakeLists.txt <<EOF
cmake_minimum_required(VERSION 3.25)
project(fetching NONE)
include("$root/cmake/fetch.cmake")
kinetok_fetch(made URL file:///absent FILE made.tar.gz SHA256 $(sha256sum <archives/made.tar.gz | cut -d' ' -f1))
get_target_property(type made TYPE)
EOF

configure() { "$cmake" -S project -B "$1" "-DKINETOK_ARCHIVES=$work/archives" >log 2>&1; }
configure whole || { cat log && exit 1; }
echo >>archives/made.tar.gz
if configure changed; then exit 1; fi
grep -q 'does not match' log
rm archives/made.tar.gz
if configure missing; then exit 1; fi
grep -q 'lacks made.tar.gz' log
