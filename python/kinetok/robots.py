"""Robot actions: readers of LeRobot and HDF5 episodes, and a tokenizer with the calls of FAST's processor."""

from __future__ import annotations

import json
import tempfile
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Episodes, Frames, StrPath, Tokens, as_frames
from ._codec import Codec, _warn, load
from ._episodes import read_hdf5, read_lerobot
from ._hub import MODEL_FILE, SETTINGS_FILE, local_source, save_folder
from ._train import train

__all__ = ["ActionTokenizer", "Episodes", "read_hdf5", "read_lerobot"]

_ENCODING = _core.EncodeOptions()
_DECODING = _core.DecodeOptions("", 0, False, False, False, 0, False)
_LARGEST_TO_RMS = 8
_DOWNLOAD_KEYS = ("revision", "cache_dir", "token", "force_download", "local_files_only")
_PROCESSOR_MODULE = b'''"""What `transformers.AutoProcessor` loads. It needs the package kinetok."""

from kinetok.robots import ActionTokenizer


class KinetokActionProcessor(ActionTokenizer):
    @classmethod
    def register_for_auto_class(cls, auto_class="AutoProcessor"):
        """AutoProcessor calls this. The saved folder is registered already."""
'''


class ActionTokenizer:
    """An action tokenizer with the interface of FAST's processor.

    Actions may be in any units, provided that fitting and encoding use the same units.

    Args:
        codec: A model of the preset "actions".
        max_error: 0 gives every chunk all of the model's tokens. Otherwise a chunk's list ends as soon as no value is
            further off than this, and the RMS error is an eighth of it. Calm chunks then take fewer tokens than wild
            ones. In the unit of this error, a channel's 1st and 99th percentiles are 2 apart.

    Attributes:
        repaired: How many token lists `decode` has had to repair.
    """

    def __init__(self, codec: Codec, max_error: float = 0) -> None:
        if not codec._native.is_for_actions():
            raise _core.Error(f"{codec._arguments[0]}: expected a model of the preset 'actions'")
        if not 0 <= max_error < np.inf:
            raise _core.Error(f"expected a max_error of 0 or more, found {max_error}")
        self.codec, self.max_error, self.repaired = codec, float(max_error), 0
        self.time_horizon, self.action_dim, self.vocab_size = codec.stride, codec.features, max(codec.codes)
        self._codes = np.array(codec.codes)
        self._model_bytes = codec._model_bytes()
        self._last_shape = self.time_horizon, self.action_dim
        description, tensors = codec._native.graph()
        representation = json.loads(description)["representation"]
        self._features = _core.Representation.parse(json.dumps(representation))
        self._radii = np.array([channel["radius"] for channel in representation["channels"]], np.float32)
        self._mean_chunk = self._features.restore_arrays(np.tile(tensors["normalization.mean"], (codec.stride, 1)))

    @classmethod
    def fit(
        cls,
        action_data: Iterable[ArrayLike],
        *,
        depth: int = 32,
        vocab_size: int = 1024,
        time_horizon: int | None = None,
        action_dim: int | None = None,
        max_error: float = 0,
        **keys: object,
    ) -> ActionTokenizer:
        """Train a tokenizer.

        Args:
            action_data: Chunks [time_horizon, channels], or whole episodes if `time_horizon` is given.
            depth: The number of tokens in a chunk; with `max_error`, the most.
            vocab_size: The number of codes of each token.
            time_horizon: The frames in a chunk. None uses the arrays' common length.
            action_dim: The number of channels, which is only checked.
            max_error: See the class. It plays the part of FAST's `scale`.
            **keys: Passed to `kinetok.train`.
        """
        clips = [as_frames(clip) for clip in action_data]
        shapes = {clip.shape for clip in clips}
        if any(len(shape) != 2 or action_dim not in (None, shape[1]) for shape in shapes) or not clips:
            raise _core.Error(
                f"expected arrays of shape [time, {action_dim or 'channels'}], found {sorted(shapes)[:4]}"
            )
        if time_horizon is None and len(shapes) > 1:
            raise _core.Error("the arrays differ in length; give time_horizon")
        if keys.pop("scale", None) is not None:
            warnings.warn("scale has no effect: depth and max_error set the tokens in a chunk", stacklevel=2)
        data = Episodes(clips, getattr(action_data, "fps", None), getattr(action_data, "names", None))
        if len(shapes) == 1 and len(clips) >= 100:  # as ten batches, and not as a file for each
            data[:] = np.array_split(np.stack(clips), 10)
        with tempfile.TemporaryDirectory() as run:
            own: dict[str, Any] = {"stride": time_horizon or len(clips[0]), "depth": depth, "code_dim": vocab_size}
            own.update(keys)
            return cls(train(data, run, config="actions", **own), max_error)

    def __call__(self, action_chunk: ArrayLike) -> list[list[int]]:
        """Encode chunks, and return a list of tokens for each chunk.

        Args:
            action_chunk: One chunk, [time, channels], or a batch, [batch, time, channels]. Channels of zeros after the
                model's are padding. A horizon longer than the model's takes the tokens of several chunks.
        """
        chunks = as_frames(action_chunk)
        chunks = chunks[None] if chunks.ndim == 2 else chunks
        if chunks.ndim != 3 or chunks.shape[1] == 0 or chunks.shape[2] < self.action_dim:
            raise _core.Error(f"expected chunks [time, {self.action_dim}], found {list(np.shape(action_chunk))}")
        if chunks[:, :, self.action_dim :].any():
            raise _core.Error(
                f"the model has {self.action_dim} channels, and those after them must be padding of zeros"
            )
        batch, horizon, width = chunks.shape
        self._last_shape = horizon, width
        if batch == 0:
            return []
        held = np.minimum(np.arange(self._steps_in(horizon) * self.time_horizon), horizon - 1)
        steps = chunks[:, held, : self.action_dim].reshape(batch, -1, self.time_horizon, self.action_dim)
        tokens, lines = self.codec._native.encode_array(as_frames(steps.reshape(-1, self.action_dim)), _ENCODING)
        _warn("the chunks", lines)
        tokens = tokens.reshape(batch, -1, len(self._codes))
        lists: list[list[int]] = tokens.reshape(batch, -1).tolist()
        if self.max_error:
            for ids, needed in zip(lists, self._tokens_needed(steps[:, -1], tokens[:, -1]), strict=True):
                del ids[len(ids) - len(self._codes) + needed :]
        return lists

    def decode(
        self,
        tokens: Sequence[ArrayLike],
        *,
        time_horizon: int | None = None,
        action_dim: int | None = None,
        strict: bool = False,
    ) -> Frames:
        """Decode tokens to chunks [batch, time, channels].

        A policy's raw output must not stop a robot, so a faulty list is repaired and counted in `repaired`. It ends
        before its first id that is out of range, and at the model's depth. If no id is left, the chunk is the mean of
        the training data.

        Args:
            tokens: A list of tokens for each chunk. A shortened list gives a coarser chunk.
            time_horizon: The frames in a chunk. None means as in the last chunk encoded, or else the model's.
            action_dim: The channels, with any padding. None means as in the last chunk encoded, or else the model's.
            strict: Raise an error for a list that needs repair.
        """
        horizon, width = time_horizon or self._last_shape[0], action_dim or self._last_shape[1]
        depth, steps = len(self._codes), self._steps_in(horizon)
        chunks = np.zeros((len(tokens), steps * self.time_horizon, max(width, self.action_dim)), np.float32)
        for index, given in enumerate(tokens):
            ids = np.asarray(given.tolist() if hasattr(given, "tolist") else given).ravel()  # also from a GPU
            if ids.dtype.kind not in "iu" and ids.size > 0:
                raise TypeError(f"expected tokens, which are integers, found {ids.dtype}")
            ids, fault = self._repair(ids, steps)
            if fault and strict:
                raise _core.Error(f"chunk {index}: {fault}")
            self.repaired += bool(fault)
            frames = self._mean_chunk
            for step, place in enumerate(np.split(chunks[index], steps)):
                if (own := ids[None, step * depth : (step + 1) * depth]).size > 0:
                    frames = self._decode_steps(own)[0]
                place[:, : self.action_dim] = frames
                frames = frames[-1:]  # held through any steps that have no tokens
        return np.ascontiguousarray(chunks[:, :horizon, :width])

    def save_pretrained(self, folder: StrPath, *, force: bool = False) -> None:
        """Write a folder that `from_pretrained` and `transformers.AutoProcessor` open, with a model card.

        Args:
            folder: The folder to write to. A README.md that is there stays.
            force: Replace another tokenizer in the folder.
        """
        settings = {
            "processor_class": "KinetokActionProcessor",
            "auto_map": {"AutoProcessor": "processing_kinetok.KinetokActionProcessor"},
            "max_error": self.max_error,
        }
        files = {
            MODEL_FILE: self._model_bytes,
            SETTINGS_FILE: json.dumps(settings, indent=2).encode(),
            "processing_kinetok.py": _PROCESSOR_MODULE,
        }
        use = (
            "from transformers import AutoProcessor\n\n"
            "tokenizer = AutoProcessor.from_pretrained(source, trust_remote_code=True)\n"
            "actions = tokenizer.decode(tokenizer(chunks))"
        )
        save_folder(self.codec, folder, files, use, force)

    @classmethod
    def from_pretrained(cls, folder: StrPath, **options: object) -> ActionTokenizer:
        """Open a saved tokenizer.

        Args:
            folder: A folder that `save_pretrained` wrote, or any source that `kinetok.load` opens.
            **options: What `AutoProcessor` passes on. Those for downloads, such as `revision`, go to `huggingface_hub`.
        """
        source = local_source(folder, **{key: options[key] for key in _DOWNLOAD_KEYS if key in options})
        source = Path(source, str(options.get("subfolder") or ""))
        settings = source / SETTINGS_FILE
        try:
            max_error = float(json.loads(settings.read_bytes())["max_error"]) if settings.exists() else 0
        except (ValueError, KeyError, TypeError) as error:
            raise _core.Error(f"{settings}: expected JSON with the number 'max_error': {error}") from None
        return cls(load(source), max_error)

    def __reduce__(self) -> tuple[object, tuple[bytes, float]]:
        return _from_bytes, (self._model_bytes, self.max_error)

    def _steps_in(self, horizon: int) -> int:
        return -(-horizon // self.time_horizon)

    def _decode_steps(self, tokens: Tokens) -> Frames:
        frames, _ = self.codec._native.decode_array(np.ascontiguousarray(tokens, np.int32), _DECODING)
        return frames.reshape(len(tokens), self.time_horizon, self.action_dim)

    def _tokens_needed(self, steps: Frames, tokens: Tokens) -> list[int]:
        """Find by bisection how many of each step's tokens bring it within `max_error`."""
        wanted = self._features.extract_arrays(as_frames(steps))  # in features, an angle does not wrap
        too_few, enough = np.zeros(len(steps), int), np.full(len(steps), len(self._codes))
        while (is_open := enough - too_few > 1).any():
            middle = np.where(is_open, (too_few + enough) // 2, 0)
            for count in np.unique(middle[is_open]):
                rows = np.flatnonzero(middle == count)
                found = self._features.extract_arrays(self._decode_steps(tokens[rows, :count]))
                gaps = np.abs(found - wanted[rows]) / self._radii
                errors = np.maximum(gaps.max(axis=(1, 2)), _LARGEST_TO_RMS * np.sqrt((gaps**2).mean(axis=(1, 2))))
                is_near = errors <= self.max_error
                enough[rows[is_near]], too_few[rows[~is_near]] = count, count
        needed: list[int] = enough.tolist()
        return needed

    def _repair(self, ids: Tokens, steps: int) -> tuple[Tokens, str]:
        """Return the ids that can be decoded, and what was wrong with the list, if anything."""
        codes = np.tile(self._codes, steps)
        kept, fewest = ids[: len(codes)], len(codes) - len(self._codes) + 1
        if (faulty := np.flatnonzero((kept < 0) | (kept >= codes[: len(kept)]))).size > 0:
            return kept[: faulty[0]], f"token {kept[faulty[0]]} is out of range; there are {codes[faulty[0]]} codes"
        fits = fewest <= len(ids) <= len(codes)
        return kept, "" if fits else f"expected {fewest} to {len(codes)} tokens, found {len(ids)}"


def _from_bytes(model_bytes: bytes, max_error: float = 0) -> ActionTokenizer:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, MODEL_FILE).write_bytes(model_bytes)
        return ActionTokenizer(load(folder), max_error)
