"""Channels that ordinary robot logs have come back right, with no flag."""

import kinetok
import numpy as np
import pytest
import torch

SMALL = {"fit_windows": 4000, "kmeans_iters": 4, "batch_size": 8, "depth": 12, "code_dim": 128, "stride": 10}
WRAPS, RARE, RESTS, GRIPPER, STEPS, QUATERNION = 2, 3, 4, 5, 6, slice(7, 11)


def log(seed, frames):
    random = np.random.default_rng(seed)
    waves = np.sin(np.arange(frames)[:, None] * [0.03, 0.05, 0.02, 0.04] + random.uniform(0, 6, 4))
    rare = np.zeros(frames)
    rare[100:103] = [0.05, 0.28, 0.1]
    held = np.repeat(random.integers(0, 1000, frames // 25), 25)
    turn = 0.4 * waves[:, 3:] * [0.6, 0, 0.8]
    columns = [waves[:, :2], (0.3 * waves[:, 2] + 2 * np.pi) % (2 * np.pi) - np.pi, rare]
    columns += [random.normal(0.5, 2e-4, frames), waves[:, 0] > 0.3, held, turn, np.sqrt(1 - (turn**2).sum(1))]
    return np.column_stack(columns).astype(np.float32)


@pytest.fixture(scope="module")
def codec(tmp_path_factory):
    episodes = [log(seed, 1000) for seed in range(8)]
    return kinetok.train(episodes, tmp_path_factory.mktemp("run"), config="actions", progress=False, **SMALL)


def test_each_kind_of_channel_comes_back(codec):
    actions = log(9, 1000)
    decoded = codec.decode(codec.encode(actions))
    gaps = np.abs(decoded - actions)
    assert np.abs(np.sin(gaps[:, WRAPS] / 2)).max() < 0.03 and np.abs(decoded[:, WRAPS]).max() <= np.pi + 1e-6
    assert gaps[100:103, RARE].max() < 0.04
    assert gaps[:, RESTS].max() < 2e-3
    assert not gaps[:, GRIPPER].any()
    assert gaps[:, STEPS].max() < 60
    np.testing.assert_allclose(np.linalg.norm(decoded[:, QUATERNION], axis=1), 1, atol=1e-5)


def test_a_channel_out_of_range_is_named_and_spares_the_others(codec):
    actions = log(9, 1000)
    usual = np.abs(codec.decode(codec.encode(actions)) - actions)[:, 1].mean()
    for shift, is_carried in ((1.9, True), (6, False)):
        shifted = actions + shift * np.eye(actions.shape[1], dtype=np.float32)[0]
        with pytest.warns(UserWarning, match="channel '?0"):
            gaps = np.abs(codec.decode(codec.encode(shifted)) - shifted)
        assert gaps[:, 1].mean() < 2 * usual and (gaps[:, 0].max() < 0.5) == is_carried


def test_any_first_tokens_decode_and_the_torch_module_agrees(codec):
    actions, module = log(9, 500), kinetok.torch.load(codec)
    tokens = codec.encode(actions)
    assert (module.encode(torch.from_numpy(actions)[None])[0].numpy() == tokens).mean() > 0.95
    for ids in (tokens, tokens[:, :1], tokens[:, :3], np.random.default_rng(0).integers(128, size=(200, 12))):
        np.testing.assert_allclose(module.decode(torch.from_numpy(ids)[None])[0], codec.decode(ids), atol=0.02)
