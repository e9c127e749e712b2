import pickle
from pathlib import Path

import kinetok
import numpy as np
import pytest


def test_the_shipped_models_load_by_name_and_by_default(tmp_path, monkeypatch):
    body = kinetok.load()
    assert body.codes == [1024] * 12
    assert kinetok.load("humanoid").hash == pickle.loads(pickle.dumps(body)).hash == body.hash
    assert len(kinetok.load("humanoid_hands").codes) == 16
    monkeypatch.chdir(tmp_path)
    (tmp_path / "humanoid").mkdir()
    assert kinetok.load().hash == body.hash
    with pytest.raises(kinetok.Error, match="expected a run folder"):
        kinetok.load("humanoid")


def test_the_pytorch_module_runs_levels_that_predict():
    torch = pytest.importorskip("torch")
    import kinetok.torch

    codec = kinetok.load("humanoid_hands")
    module = kinetok.torch.load(codec, normalized=True)
    given = np.random.default_rng(0).integers(0, 1024, (8, 16), np.int32)
    frames = codec.decode(given, normalized=True)
    np.testing.assert_allclose(module.decode(torch.from_numpy(given)[None])[0], frames, atol=2e-3)
    for levels in (3, 16):
        tokens = module.encode(torch.from_numpy(frames)[None], levels=levels)[0]
        np.testing.assert_array_equal(tokens, codec.encode(frames, normalized=True, levels=levels))

    weights = torch.nn.functional.one_hot(torch.from_numpy(given).long(), 1024).float()[None].requires_grad_()
    module.soft_latents(weights)[0, -1].sum().backward()
    assert weights.grad[0, 0, 4].abs().max() > 0


def test_tokens_in_memory_keep_the_character_of_their_rig(tmp_path):
    figure = Path(__file__).parents[2] / "examples/figure/figure.glb"
    kinetok.load().decode_file([[1, 2], [3, 4]], tmp_path / "animated.glb", rig=figure)
    assert b'"meshes"' in (tmp_path / "animated.glb").read_bytes()
