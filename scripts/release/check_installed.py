#!/usr/bin/env python3
"""Check that an installed wheel's command and module give the shipped model's released tokens, and decode them."""

import subprocess
import sysconfig
import tempfile
from pathlib import Path

import kinetok
import numpy as np

CLIP = Path(__file__).parents[2] / "tests/released/shipped/walk.glb"


def main() -> None:
    codec = kinetok.load("humanoid")
    released = np.load(f"{CLIP}.npy")[:, : len(codec.codes)]
    np.testing.assert_array_equal(codec.encode(CLIP), released)
    with tempfile.TemporaryDirectory() as folder:
        command = Path(sysconfig.get_path("scripts"), "kinetok")
        subprocess.run([command, "encode", CLIP, "-o", "tokens.npy"], cwd=folder, check=True)
        subprocess.run([command, "decode", "tokens.npy", "--rig", CLIP, "-o", "walk.glb"], cwd=folder, check=True)
        np.testing.assert_array_equal(np.load(Path(folder, "tokens.npy")), released)
    print(f"kinetok {kinetok.__version__} works")


if __name__ == "__main__":
    main()
