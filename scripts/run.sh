#!/usr/bin/env bash
# Installs what is missing, builds, and runs kinetok with these arguments. lib/toolchain.sh lists the settings.
set -euo pipefail
source "$(dirname "$0")/lib/toolchain.sh"

choose_toolchain
# shellcheck disable=SC2119  # the arguments are for kinetok
configure
compile kinetok kinetok-torch
exec "$build/bin/kinetok" "${@:---help}"
