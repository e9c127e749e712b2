import json
import pickle
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import h5py
import kinetok
import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
import torch
import transformers
from kinetok.robots import ActionTokenizer, Episodes, read_hdf5, read_lerobot

SMALL = {"fit_windows": 3000, "total_iter": 1, "batch_size": 8, "kmeans_iters": 4, "progress": False}
NAMES = ["x", "y", "yaw", "gripper", "unused"]


@pytest.fixture(scope="module")
def episodes():
    random = np.random.default_rng(0)
    waves = np.sin(np.arange(200)[:, None] * random.uniform(0.02, 0.1, (12, 1, 4)) + random.uniform(0, 6, (12, 1, 4)))
    x, y, yaw, gripper = np.moveaxis(waves, 2, 0)
    actions = np.stack([1000 * x, y / 1000, (2 * yaw) % (2 * np.pi) - np.pi, gripper > 0, 0 * x + 7], 2)
    return Episodes(actions.astype(np.float32), 10, NAMES)


@pytest.fixture(scope="module")
def run(episodes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    kinetok.train(
        episodes, folder, config="actions", depth=12, code_dim=64, angles="yaw", upper_limits={"x": 900}, **SMALL
    )
    return folder


def test_a_chunk_is_encoded_and_decoded_alone(run, episodes):
    codec, episode = kinetok.load(run), episodes[0]
    tokens = codec.encode(episode)
    assert tokens.shape == (20, 12)
    np.testing.assert_array_equal(codec.encode_batch(episode.reshape(20, 10, 5))[0][:, 0], tokens)
    np.testing.assert_array_equal(codec.decode_batch(tokens[:, None])[0].reshape(200, 5), codec.decode(tokens))


def test_each_kind_of_channel_comes_back_as_it_should(run, episodes):
    codec, actions = kinetok.load(run), np.concatenate(episodes)
    decoded = codec.decode(codec.encode(actions))
    assert decoded[:, 0].max() == 900 and np.abs(decoded - actions)[actions[:, 0] < 900, 0].mean() < 30
    assert np.abs(decoded - actions)[:, 1].mean() < 3e-5
    assert np.abs(decoded[:, 2]).max() <= np.pi + 1e-6 and np.cos(decoded - actions)[:, 2].min() > 0.8
    assert set(decoded[:, 3]) == {0, 1} and (decoded == actions)[:, 3].mean() > 0.99
    assert set(decoded[:, 4]) == {7}
    assert np.isfinite(codec.decode(np.random.default_rng(0).integers(64, size=(500, 12)))).all()
    module = kinetok.torch.load(codec)
    tokens = module.encode(torch.from_numpy(actions)[None])
    assert (tokens[0].numpy() == codec.encode(actions)).mean() > 0.98
    np.testing.assert_allclose(module.decode(tokens)[0], codec.decode(tokens[0]), atol=1e-2)


def test_eval_names_the_channels_of_csv_episodes(run, episodes, tmp_path):
    np.savetxt(tmp_path / "a.csv", episodes[0], delimiter=",", header=",".join(NAMES))
    command = [Path(sys.executable).with_name("kinetok"), "eval", "-m", run, tmp_path, "--json"]
    figures = json.loads(subprocess.check_output(command))["tokens"]
    codec = kinetok.load(run)
    gaps = (codec.decode(codec.encode(episodes[0])) - episodes[0])[:, 0]
    assert figures["channels"][0] == pytest.approx(
        {"name": "x", "rms": np.sqrt(np.mean(gaps**2)), "max": np.abs(gaps).max()}, 1e-4
    )
    np.savetxt(tmp_path / "a.csv", episodes[0], delimiter=",", header=",".join(NAMES[::-1]))
    with pytest.raises(kinetok.Error, match="expected 'x' as in training, found 'unused'"):
        codec.encode(tmp_path / "a.csv")


def test_it_takes_the_place_of_fast(episodes, tmp_path):
    chunks = np.concatenate(episodes)[:, :2].reshape(-1, 8, 2)
    tokenizer = ActionTokenizer.fit(chunks, depth=4, vocab_size=64, **SMALL)
    tokens = tokenizer(chunks[:3])
    assert np.shape(tokens) == (3, 4) and tokenizer(chunks[1]) == tokens[1:2]
    decoded = tokenizer.decode(tokens, time_horizon=8, action_dim=2)
    assert (np.abs(decoded - chunks[:3]) < [100, 1e-4]).all()
    assert tokenizer.decode([tokens[0][:1], tokens[1]]).shape == (2, 8, 2)
    tokenizer.save_pretrained(tmp_path)
    for again in (ActionTokenizer.from_pretrained(tmp_path), pickle.loads(pickle.dumps(tokenizer))):
        np.testing.assert_array_equal(again.decode(again(chunks[:3])), decoded)


def test_the_tokenizer_gives_what_its_codec_gives(run, episodes):
    codec = kinetok.load(run)
    tokenizer, tokens = ActionTokenizer(codec), codec.encode(episodes[0])
    assert tokenizer(episodes[0].reshape(20, 10, 5)) == tokens.tolist()
    for form in (tokens, tokens.tolist(), torch.from_numpy(tokens).long(), list(tokens)):
        np.testing.assert_array_equal(tokenizer.decode(form).reshape(200, 5), codec.decode(tokens))


def test_the_tokenizer_refuses_what_it_cannot_take(run):
    tokenizer = ActionTokenizer.from_pretrained(run)
    for tokens, cause in (([[64]], "64"), ([[2**40]], "out of range"), ([[]], "1 to 12"), ([[0] * 13], "1 to 12")):
        with pytest.raises(kinetok.Error, match=cause):
            tokenizer.decode(tokens, strict=True)
    with pytest.raises(TypeError, match="integers"):
        tokenizer.decode([[np.float32(1.5)]])
    with pytest.raises(kinetok.Error, match="finite"):
        tokenizer(np.full((10, 5), np.nan))
    with pytest.raises(kinetok.Error, match="preset 'actions'"):
        ActionTokenizer.from_pretrained(Path(__file__).parents[1] / "released/v1/skeleton")


def test_a_policys_faulty_output_gives_the_nearest_chunk(run, episodes):
    tokenizer = ActionTokenizer.from_pretrained(run)
    [good] = tokenizer(episodes[0][:10])
    faulty = [[*good, 5], [*good[:6], 64, *good[7:]], [*good[:6], -1], []]
    decoded = tokenizer.decode([good, *faulty])
    assert tokenizer.repaired == len(faulty)
    np.testing.assert_array_equal(decoded[1:4], tokenizer.decode([good, good[:6], good[:6]]))
    assert np.ptp(decoded[4], axis=0).max() == 0 and abs(decoded[4, 0, 0]) < 300 and decoded[4, 0, 4] == 7


@pytest.mark.parametrize(("horizon", "count"), [(4, 12), (10, 12), (25, 36)])
def test_any_horizon_and_padded_widths_come_back(run, episodes, horizon, count):
    tokenizer, chunk = ActionTokenizer.from_pretrained(run), np.pad(episodes[0][:horizon], [(0, 0), (0, 27)])
    tokens = tokenizer(chunk)
    decoded = ActionTokenizer.from_pretrained(run).decode(tokens, time_horizon=horizon, action_dim=32)
    assert np.shape(tokens) == (1, count) and decoded.shape == (1, horizon, 32) and not decoded[..., 5:].any()
    assert np.abs(decoded - chunk)[..., 1].max() < 2e-4
    np.testing.assert_array_equal(tokenizer.decode(tokens), decoded)
    with pytest.raises(kinetok.Error, match="padding of zeros"):
        tokenizer(chunk + 1)


def test_max_error_gives_each_chunk_the_tokens_that_it_needs(run, episodes):
    chunks = np.concatenate(episodes).reshape(-1, 10, 5)
    tokenizer = ActionTokenizer(kinetok.load(run), max_error=0.6)
    tokens = tokenizer(chunks)
    lengths = np.array([len(ids) for ids in tokens])
    assert len(set(lengths)) > 3 and np.median(lengths) < 12
    assert np.abs(tokenizer.decode(tokens, strict=True) - chunks)[lengths < 12, :, 1].max() <= 0.6e-3


def test_autoprocessor_loads_a_saved_folder_and_lerobot_can_decode(run, episodes, tmp_path, monkeypatch):
    monkeypatch.setattr(transformers.dynamic_module_utils, "HF_MODULES_CACHE", str(tmp_path / "modules"))
    tokenizer, chunks = ActionTokenizer(kinetok.load(run), max_error=0.2), episodes[0].reshape(20, 10, 5)
    tokenizer.save_pretrained(tmp_path / "saved")
    loaded = transformers.AutoProcessor.from_pretrained(tmp_path / "saved", trust_remote_code=True)
    tokens = loaded(torch.from_numpy(chunks))
    assert tokens == tokenizer(chunks)

    # The manual's lines, on a stand-in for LeRobot's policy.
    policy = type("PI0FastPolicy", (), {"action_tokenizer": loaded})
    monkeypatch.setitem(
        sys.modules, "lerobot.policies.pi0_fast.modeling_pi0_fast", SimpleNamespace(PI0FastPolicy=policy)
    )
    manual = (Path(__file__).parents[2] / "docs/actions.md").read_text()
    exec(re.search(r"```python\n(from lerobot.*?)```", manual, re.DOTALL)[1], {})
    decoded = policy().decode_actions_with_fast([torch.tensor(ids) for ids in tokens], time_horizon=10, action_dim=5)
    np.testing.assert_array_equal(decoded, tokenizer.decode(tokens))


def test_lerobot_splits_and_actions_of_two_axes(tmp_path):
    for folder in ("meta", "data/chunk-000"):
        (tmp_path / folder).mkdir(parents=True)
    info = {"fps": 10, "features": {"actions": {}}, "splits": {"train": "0:1", "test": "1:2"}}
    (tmp_path / "meta/info.json").write_text(json.dumps(info))
    values = np.arange(18.0).reshape(3, 2, 3)
    table = pa.table({"actions": values.tolist(), "episode_index": [0, 1, 2], "frame_index": [0, 0, 0]})
    pyarrow.parquet.write_table(table, tmp_path / "data/chunk-000/file.parquet")
    (tmp_path / "data/chunk-000/._file.parquet").write_bytes(b"\0\5\26\7")
    for split, numbers in (("train", [0, 2]), ("test", [1]), ("all", [0, 1, 2])):
        np.testing.assert_array_equal(read_lerobot(tmp_path, split=split), values.reshape(3, 1, 6)[numbers])
    with pytest.raises(kinetok.Error, match="expected the split 'val'"):
        read_lerobot(tmp_path, split="val")
    with pytest.raises(kinetok.Error, match="read_lerobot"):
        kinetok.train(tmp_path, tmp_path / "run", config="actions", progress=False)


@pytest.mark.parametrize("files", [[[0], [1], [2]], [[2, 0], [1]]], ids=["version 2", "version 3"])
def test_lerobot_episodes_are_read_in_order(files, episodes, tmp_path):
    for folder in ("meta", "data/chunk-000"):
        (tmp_path / folder).mkdir(parents=True)
    info = {"fps": 10, "features": {"action": {"names": {"motors": NAMES} if len(files) == 2 else [NAMES]}}}
    (tmp_path / "meta/info.json").write_text(json.dumps(info))
    for number, held in enumerate(files):
        columns = {
            "action": [row for index in held for row in episodes[index]],
            "episode_index": np.repeat(held, 200),
            "frame_index": np.tile(np.arange(200), len(held)),
        }
        pyarrow.parquet.write_table(pa.table(columns), tmp_path / f"data/chunk-000/file-{number}.parquet")
    found = read_lerobot(tmp_path)
    np.testing.assert_array_equal(found, episodes[:3])
    assert (found.fps, found.names) == (10, NAMES)
    with pytest.raises(kinetok.Error, match="expected the feature 'actions'"):
        read_lerobot(tmp_path, "actions")


def test_hdf5_episodes_are_read_in_order(episodes, tmp_path):
    with h5py.File(tmp_path / "robomimic.h5", "w") as file:
        for index, episode in enumerate(episodes):
            file[f"data/demo_{index}/actions"] = episode
    (tmp_path / "aloha").mkdir()
    for index, episode in enumerate(episodes):
        with h5py.File(tmp_path / f"aloha/episode_{index}.hdf5", "w") as file:
            file["action"] = episode
    for source in ("robomimic.h5", "aloha"):
        np.testing.assert_array_equal(read_hdf5(tmp_path / source), episodes)
    with pytest.raises(kinetok.Error, match="expected qpos, found"):
        read_hdf5(tmp_path / "aloha", "qpos")
