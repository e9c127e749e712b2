"""Whole clips to tokens and back."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Frames, Lengths, StrPath, Tokens, as_frames, as_tokens, for_each_item, padded
from ._hub import MODEL_FILE, local_source, save_folder
from ._page import Page

Weights = Literal["best", "live", "ema"]
_MOST_THREADS_FOR_A_CLIP = 4  # each call starts its own


def existing(path: StrPath | None) -> str:
    """Return `path` as a string, or "" for None. Raises the usual OSError if the path does not exist."""
    if path is None:
        return ""
    os.stat(path)
    return os.fspath(path)


def existing_rig(rig: StrPath | None) -> str:
    """As `existing`, but "standard" names the standard body."""
    return "standard" if rig == "standard" else existing(rig)


def _encode_options(levels: int, beam: int, normalized: bool, key: str = "") -> _core.EncodeOptions:
    options = _core.EncodeOptions()
    options.levels, options.beam, options.normalized, options.key = levels, beam, normalized, key
    return options


def _warn(source: str, lines: list[str]) -> None:
    for line in lines:
        warnings.warn(f"{source}: {line}", stacklevel=3)


class Skeleton(NamedTuple):
    """A model's joints.

    Attributes:
        names: The name of each joint.
        parents: The index of each joint's parent, or -1 for a top joint.
        offsets: Rest translations from the parent, [joints, 3], in the unit of the clips' files.
    """

    names: list[str]
    parents: list[int]
    offsets: Frames


class Codec:
    """A trained tokenizer. Make one with `load`, which documents the arguments.

    A Codec is thread-safe, and pickles as the path that it was loaded from.
    """

    def __init__(
        self,
        source: StrPath | None,
        weights: Weights,
        stats: StrPath | None,
        unit_mm: float,
        foot_lock: bool | None = None,
    ) -> None:
        if weights not in _core.Weights.__members__:
            raise _core.Error(f"expected weights 'best', 'live' or 'ema', found {weights!r}")
        source = _core.default_model() if source is None else _core.model_by_name(local_source(source))
        self._native = _core.Codec.open(existing(source), _core.Weights[weights], existing(stats), unit_mm, foot_lock)
        self._arguments = (os.path.abspath(source), weights, stats and os.path.abspath(stats), unit_mm, foot_lock)

    def __reduce__(self) -> tuple[Callable[..., Codec], tuple[object, ...], str]:
        return Codec, self._arguments, self.hash

    def __setstate__(self, pickled_hash: str) -> None:
        if pickled_hash != self.hash:
            raise _core.Error(f"{self._arguments[0]}: expected model {pickled_hash}, found {self.hash}")

    def __repr__(self) -> str:
        return f"<kinetok.Codec {self.hash}: {len(self.codes)} tokens per {self.stride} frames at {self.fps:g} fps>"

    @property
    def hash(self) -> str:
        """The model's hash, as shown by `kinetok inspect` and stored in manifests."""
        return f"{self._native.model.hash:016x}"

    @property
    def fps(self) -> float:
        """Frames per second of the network's input, and of decoded clips."""
        return self._native.fps

    @property
    def stride(self) -> int:
        """Frames for each step of tokens."""
        return self._native.model.stride

    @property
    def codes(self) -> list[int]:
        """The size of each level's vocabulary."""
        return self._native.model.codes

    @property
    def path_columns(self) -> list[int]:
        """The token columns, from 0, that hold the root's path. The others hold the body."""
        return self._native.path_columns()

    @property
    def features(self) -> int:
        """The number of values in a feature frame."""
        return self._native.model.features

    @property
    def latency_frames(self) -> int:
        """How many later frames a stream must encode before a frame can be decoded."""
        return self._native.model.latency_frames

    @property
    def skeleton(self) -> Skeleton | None:
        """The joints, in the order of `decode(positions=True)` or of SMPL's poses. None if the clips have none."""
        names, parents, offsets = self._native.skeleton()
        return Skeleton(names, parents, offsets) if names else None

    def code_vectors(self, level: int) -> Frames:
        """Return the vector that each code adds to the latent, [codes, width].

        In a model with `code_gains`, the codes of earlier levels scale these vectors. A level that predicts, as
        most of `humanoid`'s do, scales them too, and adds them to its prediction. The codes of `path_columns` add
        nothing to the latent, so their vectors are zero.

        Args:
            level: The quantizer level, from 0.
        """
        return self._native.code_vectors(level)

    def latents(self, tokens: ArrayLike) -> Frames:
        """Return the decoder's input for tokens: [steps, width], or [batch, steps, width].

        Args:
            tokens: [steps, levels], or [batch, steps, levels].
        """
        ids = as_tokens(tokens)
        latents = self._native.latents(ids.reshape(-1, ids.shape[2]) if ids.ndim == 3 else ids)
        return latents.reshape(*ids.shape[:-1], -1)

    def feature_frames(self, clip: StrPath) -> Frames:
        """Return a clip's feature frames before normalisation, [frames, features], for `kinetok.torch`.

        Args:
            clip: The clip's file.
        """
        frames, lines = self._native.feature_frames(existing(clip))
        _warn(os.fspath(clip), lines)
        return frames

    def view(self, tokens: ArrayLike | Sequence[ArrayLike] | Mapping[str, ArrayLike]) -> Page:
        """Return a page that plays decoded tokens, like `kinetok view`.

        Args:
            tokens: One clip's tokens, [steps, levels]; a batch or list of clips; or a dict of clips by name.
        """
        if not isinstance(tokens, Mapping):
            items = tokens if isinstance(tokens, Sequence) else list(np.asarray(tokens))
            clips = items if len(items) > 0 and np.ndim(items[0]) == 2 else [tokens]
            tokens = {f"clip {index}": clip for index, clip in enumerate(clips)}
        text, lines = self._native.view(list(map(str, tokens)), [as_tokens(clip) for clip in tokens.values()])
        _warn("the tokens", lines)
        return Page(text, len(tokens))

    def encode(
        self,
        clip: ArrayLike | StrPath,
        *,
        levels: int = 0,
        beam: int = 1,
        normalized: bool = False,
        key: str = "",
        animation: str = "",
        joint_map: StrPath | None = None,
        up_axis: str = "",
        threads: int = 0,
    ) -> Tokens:
        """Encode a clip to tokens [steps, levels].

        Args:
            clip: A clip's file, or an array [frames, ...].
            levels: Use only the first N quantizer levels. 0 means all.
            beam: The width of the beam search over levels, at most 256. 1 is a greedy search.
            normalized: Whether frames are normalised feature frames, as the network sees them.
            key: The array to read from a `.npz` file that has several.
            animation: The animation to read from a glTF or FBX file that has several.
            joint_map: A JSON file that maps SMPL's joint names to a rig's, for retargeting.
            up_axis: The up axis of a clip that is retargeted, such as "z" or "-y". Empty means detected.
            threads: Threads that work on the clip. 0 means one for each CPU, up to 4.
        """
        options = _encode_options(levels, beam, normalized, key)
        options.threads = threads or min(_core.usable_cpus(), _MOST_THREADS_FOR_A_CLIP)
        options.animation, options.joint_map, options.up_axis = animation, existing(joint_map), up_axis
        if isinstance(clip, str | os.PathLike):
            tokens, lines = self._native.encode_path(existing(clip), options)
            _warn(os.fspath(clip), lines)
        else:
            tokens, lines = self._native.encode_array(as_frames(clip), options)
            _warn("the clip", lines)
        return tokens

    def decode(
        self,
        tokens: ArrayLike,
        *,
        frames: int = 0,
        normalized: bool = False,
        positions: bool = False,
        skeleton: StrPath | None = None,
        flat: bool = False,
        levels: int = 0,
    ) -> Frames:
        """Decode tokens to an array [frames, ...] of the kind that `encode` takes.

        Args:
            tokens: [steps, levels].
            frames: Keep only the first N frames. 0 means all.
            normalized: Whether frames are normalised feature frames, as the network sees them.
            positions: Return world joint positions, [frames, joints, 3]. For BVH and HumanML3D models.
            skeleton: A clip of the model's rig, whose bone offsets and channel order to use.
            flat: Whether the tokens' last axis is [steps * levels].
            levels: With `flat`, the tokens in a step; otherwise the levels to decode. 0 means all.
        """
        options = _core.DecodeOptions(existing(skeleton), frames, normalized, positions, flat, levels, False)
        clip, lines = self._native.decode_array(self._steps(tokens, flat, levels), options)
        _warn("the tokens", lines)
        return clip

    def encode_batch(
        self,
        clips: ArrayLike,
        lengths: ArrayLike | None = None,
        *,
        levels: int = 0,
        beam: int = 1,
        normalized: bool = False,
        threads: int = 0,
    ) -> tuple[Tokens, Lengths]:
        """Encode a batch. Returns tokens [items, steps, levels], padded with -1, and each item's number of steps.

        Args:
            clips: [items, frames, ...].
            lengths: Each item's number of frames, [items]. None means that no item is padded.
            levels: Use only the first N quantizer levels. 0 means all.
            beam: The width of the beam search over levels, at most 256. 1 is a greedy search.
            normalized: Whether frames are normalised feature frames, as the network sees them.
            threads: Items to process in parallel. 0 means one for each CPU.
        """
        options = _encode_options(levels, beam, normalized)
        done = for_each_item(lambda clip: self._native.encode_array(as_frames(clip), options), clips, lengths, threads)
        for index, (_, lines) in enumerate(done):
            _warn(f"batch item {index}", lines)
        return padded([tokens for tokens, _ in done], -1)

    def decode_batch(
        self,
        tokens: ArrayLike,
        lengths: ArrayLike | None = None,
        *,
        normalized: bool = False,
        positions: bool = False,
        threads: int = 0,
    ) -> tuple[Frames, Lengths]:
        """Decode a batch. Returns clips [items, frames, ...], padded with zeros, and each item's number of frames.

        Args:
            tokens: [items, steps, levels]. Steps of -1 at an item's end are padding.
            lengths: Each item's number of steps, [items]. Needed only for padding other than -1.
            normalized: Whether frames are normalised feature frames, as the network sees them.
            positions: Return world joint positions, [frames, joints, 3]. For BVH and HumanML3D models.
            threads: Items to process in parallel. 0 means one for each CPU.
        """
        options = _core.DecodeOptions("", 0, normalized, positions, False, 0, False)
        done = for_each_item(lambda item: self._native.decode_array(as_tokens(item), options), tokens, lengths, threads)
        return padded([clip for clip, _ in done], 0)

    def encode_file(
        self,
        clip: StrPath,
        output: StrPath,
        *,
        levels: int = 0,
        beam: int = 1,
        normalized: bool = False,
        key: str = "",
        max_error: float = 0,
        root_rate: float | None = None,
        force: bool = False,
        animation: str = "",
        joint_map: StrPath | None = None,
        up_axis: str = "",
        motion_only: bool = False,
    ) -> None:
        """Encode a clip's file to a file of tokens, like `kinetok encode`.

        Args:
            clip: The clip's file.
            output: A `.ktk` file, or a `.npy` file for bare tokens.
            levels: Use only the first N quantizer levels. 0 means all.
            beam: The width of the beam search over levels, at most 256. 1 is a greedy search.
            normalized: Whether frames are normalised feature frames, as the network sees them.
            key: The array to read from a `.npz` file that has several.
            max_error: If positive, the largest error of any point, in mm (for plain arrays, in their units).
            root_rate: Bits per second for correcting the root's drift. 0 turns that off. None means 150, or 30 to 150
                by the tokens' rate if they hold the path.
            force: Replace a file even if kinetok did not write it, or it has changed since.
            animation: The animation to read from a glTF or FBX file that has several.
            joint_map: A JSON file that maps SMPL's joint names to a rig's, for retargeting.
            up_axis: The up axis of a clip that is retargeted, such as "z" or "-y". Empty means detected.
            motion_only: Leave out the other fields of an SMPL file, such as markers.
        """
        options = _encode_options(levels, beam, normalized, key)
        options.max_error, options.force = max_error, force
        options.motion_only = motion_only
        options.animation, options.joint_map, options.up_axis = animation, existing(joint_map), up_axis
        if root_rate is not None:
            options.root_rate = root_rate
        _warn(os.fspath(clip), self._native.encode_file(existing(clip), output, options))

    def encode_folder(
        self, clips: StrPath, output: StrPath, *, levels: int = 0, beam: int = 1, force: bool = False, only: str = ""
    ) -> None:
        """Encode each clip of a folder to `.npy` tokens, with a manifest for `kinetok.torch.TokenDataset`.

        Args:
            clips: The folder of clips.
            output: The folder to write to.
            levels: Use only the first N quantizer levels. 0 means all.
            beam: The width of the beam search over levels, at most 256. 1 is a greedy search.
            force: Replace a file even if kinetok did not write it, or it has changed since.
            only: The formats to take from the folder, as "bvh,glb". Empty means all.
        """
        options = _encode_options(levels, beam, False)
        options.force = force
        lines, errors = self._native.encode_folder(self._arguments[0], existing(clips), output, options, only)
        for line in lines:
            warnings.warn(line, stacklevel=2)
        if errors:
            raise _core.Error("\n".join([*errors, "any other clips are done"]))

    def decode_file(
        self,
        tokens: ArrayLike | StrPath,
        output: StrPath,
        *,
        frames: int = 0,
        normalized: bool = False,
        skeleton: StrPath | None = None,
        flat: bool = False,
        levels: int = 0,
        force: bool = False,
        rig: StrPath | None = None,
        joint_map: StrPath | None = None,
    ) -> None:
        """Decode tokens to a clip's file, like `kinetok decode`.

        Args:
            tokens: An array [steps, levels], or a `.ktk` or `.npy` file.
            output: The file to write. The extension chooses the format.
            frames: Keep only the first N frames. 0 means all.
            normalized: Whether frames are normalised feature frames, as the network sees them.
            skeleton: A clip of the model's rig, whose bone offsets and channel order to use.
            flat: Whether the tokens' last axis is [steps * levels].
            levels: With `flat`, the tokens in a step; otherwise the levels to decode. 0 means all.
            force: Replace a file even if kinetok did not write it, or it has changed since.
            rig: The file of a humanoid rig to retarget the result to.
            joint_map: A JSON file that maps SMPL's joint names to a rig's, for retargeting.
        """
        options = _core.DecodeOptions(existing(skeleton), frames, normalized, False, flat, levels, force)
        options.rig, options.joint_map = existing_rig(rig), existing(joint_map)
        if isinstance(tokens, str | os.PathLike):
            _warn(os.fspath(tokens), self._native.decode_file(existing(tokens), output, options))
        else:
            _warn("the tokens", self._native.decode_tokens(self._steps(tokens, flat, levels), output, options))

    def save_pretrained(self, folder: StrPath, *, force: bool = False) -> None:
        """Write the model and a model card into a folder, which `load` opens and the Hugging Face Hub takes as it is.

        Args:
            folder: The folder to write to. A README.md that is there stays.
            force: Replace another model in the folder.
        """
        use = "import kinetok\n\ncodec = kinetok.load(source)\ntokens = codec.encode(clip)"
        save_folder(self, folder, {MODEL_FILE: self._model_bytes()}, use, force)

    def _model_bytes(self) -> bytes:
        """Return the model's file, with the statistics that it was loaded with."""
        source, weights, stats = self._arguments[:3]
        contents, model_hash = _core.model_bytes(source, _core.Weights[weights], stats or "")
        if model_hash != self._native.model.hash:
            raise _core.Error(f"{source}: it has changed since the model was loaded; load it again")
        return contents

    def _steps(self, tokens: ArrayLike, flat: bool, levels: int) -> Tokens:
        """Convert `tokens` for the native module. Refuses a transposed view that may be [levels, steps]."""
        array = np.asarray(tokens)
        if array.ndim >= 2 and not flat and not levels:
            rows, columns = array.shape[-2:]
            if rows == len(self.codes) and 1 < columns < rows and abs(array.strides[-2]) < abs(array.strides[-1]):
                raise _core.Error(
                    f"the tokens are a transposed array whose shape {list(array.shape)} may be [levels, steps]; "
                    f"transpose it to [steps, levels], or if it is that already, give levels={columns}"
                )
        return as_tokens(array)


def load(
    source: StrPath | None = None,
    *,
    weights: Weights = "best",
    stats: StrPath | None = None,
    unit_mm: float = 0,
    foot_lock: bool | None = None,
) -> Codec:
    """Open a trained tokenizer.

    Args:
        source: "humanoid" (the default) or "humanoid_hands", the shipped models; a model file; a training checkpoint; a
            run folder; a folder that `save_pretrained` wrote; a PyTorch `.pth` checkpoint; or "owner/name", a
            repository on the Hugging Face Hub. A path that exists wins over a name.
        weights: A checkpoint's "live" weights, their moving average "ema", or "best": whichever validated better.
        stats: Statistics to normalise with: a `data_stats.pth`, a `Mean.npy` beside `Std.npy`, or their folder.
        unit_mm: Millimetres per file unit, for `max_error`. 0 uses the model's unit.
        foot_lock: Whether decoding keeps planted feet from sliding. None uses the model's setting.
    """
    return Codec(source, weights, stats, unit_mm, foot_lock)
