#!/usr/bin/env python3
"""Run clang-tidy on all C++ sources, skipping those that passed before with the same contents.

usage: tidy.py CACHE_FOLDER BUILD_FOLDER...

Parsing LibTorch's headers takes most of the time, so sources that the build compiles as one unit are checked as one.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
OUR_FOLDERS = [ROOT / name for name in ("apps", "examples", "include", "python", "src", "tests")]
INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)


@dataclass
class Unit:
    source: Path
    compiler: str
    flags: list[str]
    files: set[Path]  # the source, and everything of ours that it includes


def is_ours(path: Path) -> bool:
    return any(path.is_relative_to(folder) for folder in OUR_FOLDERS)


def included_files(source: Path, folders: list[Path], seen: set[Path]) -> set[Path]:
    seen.add(source)
    for name in INCLUDE.findall(source.read_text()):
        found = next((path for folder in [source.parent, *folders] if (path := folder / name).is_file()), None)
        if found is not None and found not in seen:
            included_files(found, folders, seen)
    return seen


def read_units(build: Path) -> list[Unit]:
    units = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        # GCC's precompiled headers mean nothing to clang.
        command = re.sub(r" -Winvalid-pch| -include \S*cmake_pch\S*| -o \S+ -c .*", "", entry["command"])
        # nanobind only prints this macro, whose package name would be read as a subtraction.
        command = command.replace("=nanobind-backend", "=nanobind_backend")
        compiler, *flags = shlex.split(command)
        source = Path(entry["file"])
        files = included_files(source, [Path(flag[2:]) for flag in flags if flag.startswith("-I")], set())
        if any(is_ours(file) and file.suffix == ".cpp" for file in files):
            units.append(Unit(source, compiler, flags, files))
    return units


def standard_library(compiler: str) -> list[str]:
    """Flags that make clang read the same C and C++ library as the build's compiler."""
    listing = subprocess.run([compiler, "-xc++", "-E", "-v", os.devnull], capture_output=True, text=True, check=True)
    folders = listing.stderr.split("<...> search starts here:")[1].split("End of search list")[0].split()
    library = [folder for folder in folders if "c++" in folder or "/lib/gcc/" not in os.path.normpath(folder)]
    return [
        "-nostdlibinc",
        *(f"-idirafter{folder}" if "c++" not in folder else f"-isystem{folder}" for folder in library),
    ]


def check(unit: Unit, cache: Path, settings: bytes) -> bool:
    contents = b"".join(file.read_bytes() for file in sorted(unit.files))
    stamp = cache / hashlib.sha256(settings + " ".join(unit.flags).encode() + contents).hexdigest()
    if stamp.exists():
        return True
    ours = "|".join(re.escape(f"{folder}/") for folder in OUR_FOLDERS)
    options = ["--quiet", f"--config-file={ROOT / '.clang-tidy'}", f"--header-filter=^({ours})"]
    # The default configuration would add the headers of the PyTorch that is installed for mypy.
    flags = [*unit.flags, *standard_library(unit.compiler), "-w", "--no-default-config"]
    result = subprocess.run(["clang-tidy", *options, unit.source, "--", *flags], capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout, result.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main() -> int:
    cache, *builds = map(Path, sys.argv[1:])
    cache.mkdir(parents=True, exist_ok=True)
    settings = subprocess.check_output(["clang-tidy", "--version"]) + (ROOT / ".clang-tidy").read_bytes()
    units: list[Unit] = []
    covered: set[Path] = set()
    for build in builds:  # a later build adds only the sources that earlier ones do not compile
        for unit in read_units(build):
            sources = {file for file in unit.files if is_ours(file) and file.suffix == ".cpp"}
            if not sources <= covered:
                units.append(unit)
                covered |= sources
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failed = list(pool.map(lambda unit: check(unit, cache, settings), units)).count(False)
    print(f"clang-tidy: {len(covered)} sources in {len(units)} units, {failed} with findings")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
