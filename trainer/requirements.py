"""Gives the build its version, and the packages that the trainer needs: exactly those that it is built with."""

import re
from importlib.metadata import version
from pathlib import Path


def dynamic_metadata(field: str, settings: dict[str, object] | None = None) -> str | list[str]:
    project = (Path(__file__).parents[1] / "CMakeLists.txt").read_text()
    own: str = re.findall(r"project\(kinetok VERSION ([0-9.]+)", project)[0]
    # LibTorch's binary interface changes with every release.
    return own if field == "version" else [f"kinetok=={own}", f"torch=={version('torch').partition('+')[0]}"]
