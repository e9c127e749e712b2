#!/usr/bin/env bash
# Checks formatting and runs the linters. It needs a conda tool, and the build folder of scripts/test.sh.
set -euo pipefail
source "$(dirname "$0")/lib/toolchain.sh"

conda_tool >/dev/null || die "the linters are installed with micromamba, mamba or conda, and there is none"
conda_environment "$cache/env-lint" clang=22 clang-tools=22 ruff mypy shellcheck numpy pytorch
export PATH=$cache/env-lint/bin:$PATH
cd "$root"

sources() { find .ci apps cmake examples include models python scripts src tests web -type f -name "$1" -print0; }
{ sources '*.cpp' && sources '*.c' && sources '*.cu' && sources '*.h'; } | xargs -0 clang-format --dry-run --Werror
{ sources '*.sh' && sources run; } | xargs -0 shellcheck --external-sources --source-path=SCRIPTDIR
ruff check --no-cache .
ruff format --no-cache --check .
mypy --cache-dir "$cache/mypy" scripts python/kinetok trainer examples/{figure,generate}
python scripts/checks/tidy.py "$cache/tidy" "$build" "$@"
