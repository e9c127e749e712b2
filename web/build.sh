#!/usr/bin/env bash
# Installs Emscripten from conda-forge, and builds the ES module and its page into build-web/site.
set -euo pipefail
export KINETOK_BUILD_DIR=${KINETOK_BUILD_DIR:-$(dirname "$0")/../build-web}
source "$(dirname "$0")/../scripts/lib/toolchain.sh"

conda_tool >/dev/null || die "Emscripten is installed with micromamba, mamba or conda, and there is none"
conda_environment "$cache/env-web" emscripten=4 'cmake>=3.25' ninja
export PATH=$cache/env-web/bin:$PATH
toolchain=(-G Ninja "--toolchain=$(em-config EMSCRIPTEN_ROOT)/cmake/Modules/Platform/Emscripten.cmake"
  -DKINETOK_SYSTEM_LIBRARIES=OFF -DKINETOK_WERROR=ON "-DKINETOK_UFBX_DIR=$ufbx")
configure -DKINETOK_TESTS=OFF
compile kinetok_web
say "serve it with: python3 -m http.server --bind 127.0.0.1 --directory $build/site"
