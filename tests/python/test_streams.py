from concurrent.futures import ThreadPoolExecutor

import kinetok
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal


def one_by_one(stream, rows):
    return np.concatenate([*map(stream.push, rows), stream.flush()])


def test_frames_stream_as_whole_clips_go(arrays, frames):
    tokens = arrays.encode(frames, levels=2)
    assert_array_equal(one_by_one(kinetok.Encoder(arrays, levels=2), frames), tokens)
    assert_array_equal(one_by_one(kinetok.Decoder(arrays, levels=2), tokens), arrays.decode(tokens))


def test_poses_stream_as_whole_clips_go(skeleton, poses):
    encoder = kinetok.PoseEncoder(skeleton)
    assert encoder.channels[0] == "Hips Xposition"
    assert encoder.push(poses[5]).shape == (0, 3)
    encoder.reset()
    tokens = skeleton.encode(poses)
    assert_array_equal(one_by_one(encoder, poses), tokens)
    assert_allclose(one_by_one(kinetok.PoseDecoder(skeleton), tokens), skeleton.decode(tokens), atol=1e-3)


def test_a_refused_push_leaves_the_stream_as_it_was(arrays, frames):
    encoder = kinetok.Encoder(arrays)
    first = encoder.push(frames[:20])
    for bad, text in [(frames.T, "6 values each"), (np.full(6, np.nan), "finite")]:
        with pytest.raises(kinetok.Error, match=text):
            encoder.push(bad)
    assert_array_equal(np.concatenate([first, one_by_one(encoder, frames[20:])]), arrays.encode(frames))
    with pytest.raises(kinetok.Error, match="3 tokens each"):
        kinetok.Decoder(arrays).push(first[:3, :2])


def test_threads_take_turns_in_one_stream(arrays, frames):
    encoder = kinetok.Encoder(arrays)
    long = np.tile(frames, (50, 1))
    expected = arrays.encode(np.concatenate([frames, long]))[len(frames) :]
    encoder.push(frames)
    with ThreadPoolExecutor(4) as pool:
        for tokens in pool.map(encoder.push, [long] * 40):
            assert_array_equal(tokens, expected)
