"""Starts the program `kinetok-torch` with the LibTorch of the installed PyTorch."""

import os
import sys
from importlib.metadata import distribution
from pathlib import Path


def main() -> None:
    program = str(Path(__file__).with_name("kinetok-torch"))
    folders = [str(distribution("torch").locate_file("torch/lib")), os.environ.get("LD_LIBRARY_PATH", "")]
    os.execve(program, [program, *sys.argv[1:]], os.environ | {"LD_LIBRARY_PATH": ":".join(filter(None, folders))})
