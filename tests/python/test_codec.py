import json
import os
import pickle
import shutil
import subprocess
import sys
import sysconfig
import threading
from pathlib import Path

import kinetok
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal


def command(*words):
    program = Path(sysconfig.get_path("scripts")) / "kinetok"
    return subprocess.run([program, *map(str, words)], capture_output=True, text=True)


@pytest.mark.parametrize("name", ["skeleton", "array", "points", "amass", "mesh"])
def test_files_give_the_commands_tokens_and_decode_to_what_encode_takes(released, name):
    codec = kinetok.load(released / name / "model.safetensors")
    tokens = codec.encode(next((released / name).glob("clip*")))
    assert_array_equal(tokens, np.load(released / name / "tokens.npy"))
    assert codec.encode(codec.decode(tokens)).shape == tokens.shape


def test_arrays_give_the_tokens_of_their_files(released, skeleton, poses, arrays, frames):
    assert_array_equal(skeleton.encode(poses), np.load(released / "skeleton/tokens.npy"))
    for form in (frames, frames.astype(">f8"), np.asfortranarray(frames), frames.tolist()):
        assert_array_equal(arrays.encode(form), np.load(released / "array/tokens.npy"))
    with np.load(released / "amass/clip.npz") as clip:
        tokens = kinetok.load(released / "amass").encode(np.hstack([clip["poses"], clip["trans"]]))
    assert_array_equal(tokens, np.load(released / "amass/tokens.npy"))


def test_options_are_the_commands(released, skeleton, tmp_path):
    model, clip = released / "skeleton/model.safetensors", released / "skeleton/clip.bvh"
    command("encode", "-m", model, clip, "-o", tmp_path / "t.npy", "--levels", 2, "--beam", 4)
    tokens = skeleton.encode(clip, levels=2, beam=4)
    assert_array_equal(tokens, np.load(tmp_path / "t.npy"))
    for name in ("a.bvh", "a.npy"):
        command("decode", "-m", model, tmp_path / "t.npy", "-o", tmp_path / name, "--frames", 7)
    skeleton.decode_file(tokens.astype(np.int64), tmp_path / "b.bvh", frames=7)
    assert (tmp_path / "b.bvh").read_text() == (tmp_path / "a.bvh").read_text()
    assert_array_equal(skeleton.decode(tokens, frames=7, positions=True), np.load(tmp_path / "a.npy"))

    command("encode", "-m", model, clip, "-o", tmp_path / "a.ktk", "--max_error", 2)
    skeleton.encode_file(clip, tmp_path / "b.ktk", max_error=2)
    assert (tmp_path / "b.ktk").read_bytes() == (tmp_path / "a.ktk").read_bytes()
    skeleton.decode_file(released / "skeleton/bounded.ktk", tmp_path / "b.npy")
    assert_allclose(np.load(tmp_path / "b.npy"), np.load(released / "skeleton/bounded.npy"), atol=1e-4)
    assert skeleton.hash in json.loads(command("inspect", model, "--json").stdout).values()


def test_a_batch_equals_its_items_whatever_the_padding(skeleton, poses):
    lengths = [40, 9, 1]
    batch = np.stack([poses] * 3)
    batch[1, 9:] = np.nan
    tokens, steps = skeleton.encode_batch(batch, lengths)
    clips, frames = skeleton.decode_batch(tokens, steps)
    assert steps.tolist() == [10, 3, 1]
    assert frames.tolist() == [40, 12, 4]
    for item, length in enumerate(lengths):
        alone = skeleton.encode(poses[:length])
        assert_array_equal(tokens[item, : steps[item]], alone)
        assert (tokens[item, steps[item] :] == -1).all()
        assert_array_equal(clips[item, : frames[item]], skeleton.decode(alone))
        assert not clips[item, frames[item] :].any()


def test_bad_input_raises_ordinary_exceptions(skeleton, poses, arrays, frames, tmp_path):
    broken = tmp_path / os.fsdecode(b"br\xffoken.bvh")
    broken.write_text("HIERARCHY\nnonsense")
    holed = frames.copy()
    holed[3, 2] = np.inf
    for kind, text, work in [
        (FileNotFoundError, "absent", lambda: kinetok.load(tmp_path / "absent")),
        (kinetok.Error, "oken.bvh: line 2", lambda: skeleton.encode(broken)),
        (ValueError, r"\[frames, 24\]", lambda: skeleton.encode(poses[:, 1:])),
        (ValueError, "frame 3, channel 2", lambda: arrays.encode(holed)),
        (ValueError, "at least one frame", lambda: arrays.encode(frames[:0])),
        (ValueError, "one clip", lambda: arrays.encode(np.stack([frames] * 2))),
        (ValueError, "batch item 1: frame 3", lambda: arrays.encode_batch([frames, holed])),
        (ValueError, "lengths from 1 to 40", lambda: arrays.encode_batch([frames], [41])),
        (ValueError, "levels", lambda: arrays.encode(frames, levels=4)),
        (ValueError, "16", lambda: arrays.decode([[0, 16, 0]])),
        (ValueError, "4294967296", lambda: arrays.decode([[2**32]])),
        (ValueError, "trained on BVH", lambda: arrays.decode([[0]], positions=True)),
        (ValueError, "ends in", lambda: skeleton.decode_file([[0]], tmp_path / "clip.fbx")),
        (ValueError, "ends in", lambda: skeleton.encode_file(broken, tmp_path / "clip.txt")),
        (TypeError, "integers", lambda: arrays.decode([[0.5]])),
        (TypeError, "real numbers", lambda: arrays.encode([["a"]])),
    ]:
        with pytest.raises(kind, match=text):
            work()


def test_a_clips_warnings_are_pythons(released, skeleton, tmp_path):
    clip = tmp_path / "short.bvh"
    clip.write_text((released / "skeleton/clip.bvh").read_text().replace("Frames: 40", "Frames: 41"))
    with pytest.warns(UserWarning, match="short.bvh.*41") as caught:
        skeleton.encode(clip)
    assert caught[0].filename == __file__


def test_a_pickled_codec_is_the_same_model_or_an_error(released, frames, tmp_path):
    path = shutil.copy(released / "array/model.safetensors", tmp_path)
    pickled = pickle.dumps(kinetok.load(path))
    assert_array_equal(pickle.loads(pickled).encode(frames), np.load(released / "array/tokens.npy"))
    shutil.copy(released / "mesh/model.safetensors", path)
    with pytest.raises(kinetok.Error, match="expected model"):
        pickle.loads(pickled)


def test_other_threads_run_during_a_call(arrays, frames):
    long = np.tile(frames, (2000, 1))
    gate, calls = threading.Event(), []
    other = threading.Thread(target=lambda: (gate.wait(), calls.append("other")))
    other.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so that only a call that lets go of the GIL gives the other thread a turn
    try:
        gate.set()
        for _ in range(100):
            if not calls:
                arrays.encode(long)
        assert calls == ["other"]
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_the_installed_command_has_its_trainer_or_says_what_is_missing(tmp_path):
    assert f"kinetok {kinetok.__version__}\n" in command("--version").stdout
    assert "total_iter" in command("train", "--help").stdout
    alone = shutil.copy(Path(sys.executable).with_name("kinetok"), tmp_path)
    outcome = subprocess.run([alone, "train"], capture_output=True, text=True)
    assert outcome.returncode == 1 and "pip install 'kinetok[train]'" in outcome.stderr


def test_flat_and_padded_tokens_decode_as_their_steps(skeleton, poses):
    tokens = skeleton.encode(poses)
    with pytest.warns(UserWarning, match="unfinished last step"):
        assert_array_equal(skeleton.decode(tokens.ravel()[:-1], flat=True), skeleton.decode(tokens[:-1]))
    batch, steps = skeleton.encode_batch([poses, poses], lengths=[len(poses), 9])
    for found, expected in zip(skeleton.decode_batch(batch), skeleton.decode_batch(batch, steps), strict=True):
        assert_array_equal(found, expected)


def test_an_original_is_replaced_only_by_force(released, skeleton, tmp_path):
    clip = Path(shutil.copy(released / "skeleton/clip.bvh", tmp_path))
    original = clip.read_bytes()
    skeleton.encode_file(clip, tmp_path / "clip.ktk")
    with pytest.raises(kinetok.Error, match="did not write it"):
        skeleton.decode_file(tmp_path / "clip.ktk", clip)
    assert clip.read_bytes() == original
    skeleton.decode_file(tmp_path / "clip.ktk", clip, force=True)
    assert clip.read_bytes() != original


def test_a_page_replaces_only_its_own_file(skeleton, poses, tmp_path):
    page, path = skeleton.view(skeleton.encode(poses)), tmp_path / "clips.html"
    page.save(path)
    page.save(path)
    path.write_text("mine")
    with pytest.raises(kinetok.Error, match="did not write it"):
        page.save(path)
    assert path.read_text() == "mine"
    page.save(path, force=True)
    assert path.read_text("utf-8") == page.html


def test_transposed_tokens_are_refused(skeleton, poses):
    short = skeleton.encode(poses)[:2]
    assert len(skeleton.codes) > 2
    with pytest.raises(kinetok.Error, match="transpose"):
        skeleton.decode(short.T)
    assert len(skeleton.decode(short.T, levels=2)) == len(skeleton.codes) * skeleton.stride


def test_foot_locking_needs_a_skeleton(released):
    assert kinetok.load(released / "skeleton/model.safetensors", foot_lock=True).stride == 4
    with pytest.raises(kinetok.Error, match="needs a skeleton"):
        kinetok.load(released / "array/model.safetensors", foot_lock=True)


def test_the_skeleton_is_that_of_the_positions(skeleton, released):
    names, parents, offsets = skeleton.skeleton
    joints = skeleton.decode(np.load(released / "skeleton/tokens.npy"), positions=True)
    assert (names[0], parents[0], len(names)) == ("Hips", -1, joints.shape[1])
    lengths = np.linalg.norm(joints[5, 1:] - joints[5, parents[1:]], axis=1)
    np.testing.assert_allclose(lengths, np.linalg.norm(offsets[1:], axis=1), atol=1e-3)


def test_the_first_level_gives_its_code_vectors_as_latents(skeleton):
    ids = np.arange(skeleton.codes[0])[:, None]
    np.testing.assert_array_equal(skeleton.latents(ids), skeleton.code_vectors(0))
    with pytest.raises(kinetok.Error, match="expected a level from 0"):
        skeleton.code_vectors(-1)


def test_a_page_plays_one_clip_or_many(skeleton, released):
    tokens = np.load(released / "skeleton/tokens.npy")
    for given, count in [(tokens, 1), (tokens.tolist(), 1), (np.stack([tokens] * 3), 3), ([tokens, tokens[:2]], 2)]:
        assert skeleton.view(given).html.count('"original":') == count
    shown = skeleton.view({'"></iframe><b>': tokens})._repr_html_()
    assert shown.count("<") == 2 and shown.endswith('"></iframe>')
