"""Runs every block of the README and the tutorial in order, with training cut to a few steps."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("KINETOK_BUILD_DIR", ROOT / "build")).resolve()
SHORT = {"total_iter": 2, "warm_up_iter": 0, "fit_windows": 512, "kmeans_iters": 1}
SHORTENED = {
    r" --total_iter \d+": "",
    r"(kinetok train|(kinetok|run\.sh) demo)": r"\1" + "".join(f" --{key} {value}" for key, value in SHORT.items()),
    r"total_iter=\d+": ", ".join(f"{key}={value}" for key, value in SHORT.items()),
    r"--steps \d+": "--steps 2 --batch 2",
    # scripts/checks/test_packages.sh has done these in full.
    r"pip install .*": "true",
    r"scripts/test\.sh": "scripts/test.sh -R Manual.TheVersion",
}


@pytest.fixture
def follow(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("KINETOK", str(ROOT))
    # The package may be unoptimised, so the build's own programs come first.
    monkeypatch.setenv("PATH", f"{BUILD / 'bin'}:{Path(sys.executable).parent}:{os.environ['PATH']}")

    def run(page):
        names = {}
        for language, code in re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE):
            for pattern, short in SHORTENED.items():
                code = re.sub(pattern, short, code)
            if language == "python":
                exec(compile(code, page, "exec"), names)
            else:
                assert language == "sh"
                subprocess.run(["bash", "-euxc", code], check=True)
        return names

    return run


def test_the_readme(follow, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "scripts").mkdir()
    for name in ("run.sh", "test.sh"):
        (tmp_path / "scripts" / name).write_text(f'#!/bin/sh\nexec "{ROOT}/scripts/{name}" "$@"\n')
        (tmp_path / "scripts" / name).chmod(0o755)
    (tmp_path / "build").symlink_to(BUILD)
    names = follow("README.md")
    np.testing.assert_array_equal(np.load("tokens.npy"), names["tokens"][:, :6])
    assert b'"meshes"' in Path("walk.glb").read_bytes()
    assert "Frames: 120" in Path("coarse.bvh").read_text()
    assert np.load("own_tokens.npy").shape == (50, 6)


def test_the_tutorial(follow):
    follow("docs/tutorial.md")
    assert all(b'"meshes"' in Path(f"generated/{name}_0.glb").read_bytes() for name in ("0_walk", "1_wave"))
    assert Path("report_with_clips.html").exists() and Path("tuned/net_best.safetensors").exists()


def test_the_python_page(follow, tmp_path):
    shutil.copy(ROOT / "examples/walk.bvh", tmp_path)
    (tmp_path / "clips").mkdir()
    for name in ("a.bvh", "b.bvh"):
        shutil.copy(ROOT / "examples/walk.bvh", tmp_path / "clips" / name)
    names = follow("docs/python.md")
    assert names["joints"].shape == (120, 52, 3) and names["steps"].tolist() == [20, 5]


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("models/*.md")]:
        for link in re.findall(r'\]\(([^):]+)\)|src="([^"]+)"', page.read_text()):
            file, _, heading = "".join(link).partition("#")
            target = page.parent / file if file else page
            assert target.exists(), (page.name, link)
            if heading:
                titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                assert heading in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles], (
                    page.name,
                    link,
                )
