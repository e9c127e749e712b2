"""Whole-body robots, on the made robot of tests/released/v3/robot."""

import pickle
from pathlib import Path

import kinetok
import numpy as np
import pytest

SAMPLE = Path(__file__).parents[1] / "released/v3/robot"
URDF = SAMPLE / "robot.urdf"
ROWS = np.loadtxt(SAMPLE / "clip.csv", delimiter=",", dtype=np.float32)
W_FIRST = ROWS[:, [0, 1, 2, 6, 3, 4, 5, *range(7, ROWS.shape[1])]]
TINY = {
    "config": "motion_lm",
    "total_iter": 1,
    "lr": 0,
    "warm_up_iter": 0,
    "fit_windows": 256,
    "code_dim": 64,
    "progress": False,
}


@pytest.fixture(scope="module")
def codec():
    return kinetok.load(SAMPLE / "model.safetensors")


def test_any_tokens_give_unit_quaternions_and_joints_within_their_limits(codec):
    rows = codec.decode(np.random.default_rng(0).integers(codec.codes, size=(200, len(codec.codes))))
    assert rows.shape[1] == ROWS.shape[1]
    np.testing.assert_allclose(np.linalg.norm(rows[:, 3:7], axis=1), 1, atol=1e-5)
    assert np.abs(rows[:, 7:11]).max() <= 0.5 and 0 <= rows[:, 11].min() <= rows[:, 11].max() <= 0.2
    assert np.abs(np.diff(rows[:, 7:], axis=0)).max() <= 25 / 30 + 1e-5


def test_a_bound_keeps_every_column(codec, tmp_path):
    codec.encode_file(SAMPLE / "clip.csv", tmp_path / "clip.ktk", max_error=0.5)
    codec.decode_file(tmp_path / "clip.ktk", tmp_path / "back.csv")
    np.testing.assert_allclose(np.loadtxt(tmp_path / "back.csv", delimiter=","), ROWS, atol=0.02)
    np.save(tmp_path / "beyond.npy", ROWS * ([1] * 8 + [1.2] + [1] * 3))
    with pytest.warns(UserWarning, match="beyond its limits"):
        codec.encode_file(tmp_path / "beyond.npy", tmp_path / "loose.ktk", max_error=30)
    with pytest.raises(kinetok.Error, match="cannot hold, since joint 'knee_left'"):
        codec.encode_file(tmp_path / "beyond.npy", tmp_path / "tight.ktk", max_error=0.1)


def test_a_table_an_array_and_a_pickle_give_the_same_tokens(codec, tmp_path):
    motion = {"fps": 30, "root_pos": ROWS[:, :3], "root_rot": ROWS[:, 3:7], "dof_pos": ROWS[:, 7:]}
    (tmp_path / "clip.pkl").write_bytes(pickle.dumps(motion))
    for clip in (ROWS, tmp_path / "clip.pkl"):
        np.testing.assert_array_equal(codec.encode(clip), codec.encode(SAMPLE / "clip.csv"))
    assert "hip_left" in codec.skeleton.names


def test_the_order_of_the_quaternion_is_detected_or_refused(codec, tmp_path):
    trained = kinetok.train([W_FIRST] * 3, tmp_path / "found", urdf=URDF, **TINY)
    quaternions = np.abs(trained.decode(trained.encode(W_FIRST))[:, 3:7])
    assert quaternions[0, 0] > 0.9 and quaternions[:, 1:3].max() < 0.1
    standing = ROWS.copy()
    standing[:, :7] = [0, 0, 0.8, 0, 0, 0, 1]
    with pytest.raises(kinetok.Error, match="quaternion_order"):
        kinetok.train([standing] * 3, tmp_path / "open", urdf=URDF, **TINY)
    turned = W_FIRST.copy()
    turned[:, 3:7] = [0.9, 0, 0, 0.436]
    with pytest.raises(kinetok.Error, match="upright only if its quaternions are wxyz"):
        codec.encode(turned)


def test_faults_name_their_file(codec, tmp_path):
    with pytest.raises(kinetok.Error, match="expected rows of 12 values"):
        codec.encode(ROWS[:, :-1])
    (tmp_path / "cut.urdf").write_text(URDF.read_text()[:300])
    with pytest.raises(kinetok.Error, match="cut.urdf"):
        kinetok.train([ROWS] * 3, tmp_path / "run", urdf=tmp_path / "cut.urdf", **TINY)
