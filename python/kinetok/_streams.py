"""Frames to tokens and back, as they arrive."""

from __future__ import annotations

import math

from numpy.typing import ArrayLike

from . import _core
from ._arrays import Frames, StrPath, Tokens, as_frames, as_tokens
from ._codec import Codec, existing


def _check_rows(shape: tuple[int, ...], width: int, row: str) -> None:
    one = shape == (width,) or (len(shape) == 2 and shape[1] in (2, 3) and math.prod(shape) == width)
    if not one and (len(shape) < 2 or math.prod(shape[1:]) != width):
        raise _core.Error(f"expected one {row} or several, of {width} values each, found shape {list(shape)}")


class _Encoding:
    def __init__(self, native: _core.Encoder | _core.PoseEncoder, width: int) -> None:
        self._native, self._width = native, width

    def push(self, frames: ArrayLike) -> Tokens:
        """Take one frame or several, and return the [steps, levels] that are now complete, which may be none."""
        values = as_frames(frames)
        _check_rows(values.shape, self._width, "frame")
        return self._native.push(values).reshape(-1, self._native.levels)

    def flush(self) -> Tokens:
        """End the clip: return the remaining steps, and reset."""
        return self._native.flush().reshape(-1, self._native.levels)

    def reset(self) -> None:
        """Forget everything pushed."""
        self._native.reset()


class _Decoding:
    def __init__(self, native: _core.Decoder | _core.PoseDecoder, width: int) -> None:
        self._native, self._width = native, width

    def push(self, tokens: ArrayLike) -> Frames:
        """Take one step or several, and return the [frames, values] that are now complete, which may be none."""
        ids, levels = as_tokens(tokens), self._native.levels
        if ids.ndim > 2 or ids.shape[-1] != levels:
            raise _core.Error(f"expected one step or several, of {levels} tokens each, found shape {list(ids.shape)}")
        return self._native.push(ids).reshape(-1, self._width)

    def flush(self) -> Frames:
        """End the clip: return the remaining frames, and reset."""
        return self._native.flush().reshape(-1, self._width)

    def reset(self) -> None:
        """Forget everything pushed."""
        self._native.reset()


class Encoder(_Encoding):
    """Feature frames to tokens. For a model trained on arrays, those are the arrays' frames."""

    def __init__(self, codec: Codec, *, levels: int = 0, beam: int = 1, normalized: bool = False) -> None:
        options = _core.StreamOptions(levels, 1, normalized, beam)
        super().__init__(_core.Encoder(codec._native.model, options), codec.features)


class Decoder(_Decoding):
    """Tokens to feature frames."""

    def __init__(self, codec: Codec, *, levels: int = 0, normalized: bool = False) -> None:
        options = _core.StreamOptions(levels, 1, normalized, 1)
        super().__init__(_core.Decoder(codec._native.model, options), codec.features)


class PoseEncoder(_Encoding):
    """Live poses to tokens, for a model trained on BVH. `channels` names a pose's values.

    `fps` is the rate of the poses (0: the model's), and `skeleton` a clip with their bone offsets and channel order.
    """

    def __init__(self, codec: Codec, *, levels: int = 0, fps: float = 0, skeleton: StrPath | None = None) -> None:
        native = _core.PoseEncoder(codec._native, _core.PoseStreamOptions(levels, fps, existing(skeleton)))
        self.channels = native.channels
        super().__init__(native, len(self.channels))


class PoseDecoder(_Decoding):
    """Tokens to live poses, from the origin. The arguments are those of `PoseEncoder`."""

    def __init__(self, codec: Codec, *, levels: int = 0, fps: float = 0, skeleton: StrPath | None = None) -> None:
        native = _core.PoseDecoder(codec._native, _core.PoseStreamOptions(levels, fps, existing(skeleton)))
        self.channels = native.channels
        super().__init__(native, len(self.channels))
