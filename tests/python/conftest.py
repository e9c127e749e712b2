from pathlib import Path

import kinetok
import numpy as np
import pytest


@pytest.fixture
def released():
    return Path(__file__).parents[1] / "released/v1"


@pytest.fixture
def skeleton(released):
    return kinetok.load(released / "skeleton/model.safetensors")


@pytest.fixture
def arrays(released):
    return kinetok.load(released / "array/model.safetensors")


@pytest.fixture
def poses(released):
    return np.loadtxt((released / "skeleton/clip.bvh").read_text().split("Frame Time")[1].splitlines()[1:])


@pytest.fixture
def frames(released):
    return np.load(released / "array/clip.npy")
