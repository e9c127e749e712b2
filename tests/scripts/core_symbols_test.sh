#!/usr/bin/env bash
# core_symbols_test.sh NM LIBRARY: the core library calls nothing that opens a file, an archive or a picture.
set -euo pipefail

needed=$("$1" --dynamic --undefined-only --demangle "$2")
grep -q 'operator new' <<<"$needed"
if grep -E ' (f?open(at)?(64)?|mmap(64)?|l?stat(64)?|opendir)(@|$)| (zip|png)_|fstream|filebuf|filesystem::(status|read|dir)' <<<"$needed"; then
  exit 1
fi
