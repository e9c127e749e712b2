"""A tokenizer as a `torch.nn.Module`."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from .._arrays import StrPath
from .._codec import Codec
from .._codec import load as load_codec
from .._core import Error
from ._arrays import extracted, restored
from ._jumps import find_jumps, read_jumps, shifted
from ._network import Operations, Quantizer
from ._path import searched_levels, steered, with_path


def _by_length(work: Callable[[Tensor], Tensor], batch: Tensor, lengths: Tensor, fill: int) -> Tensor:
    """Run `work` on each group of items of equal length, so that padding never affects a result."""
    if lengths.shape != batch.shape[:1] or lengths.min() < 1 or lengths.max() > batch.shape[1]:
        raise Error(f"expected {len(batch)} lengths from 1 to {batch.shape[1]}, found {lengths.tolist()}")
    results: dict[int, Tensor] = {}
    for length in set(lengths.tolist()):
        items = (lengths == length).nonzero()[:, 0].tolist()
        results.update(zip(items, work(batch[items, :length]), strict=True))
    return nn.utils.rnn.pad_sequence([results[item] for item in range(len(batch))], True, fill)


class Tokenizer(nn.Module):
    """A model in plain PyTorch, for any device, with frozen weights. Make one with `kinetok.torch.load`.

    Frames are [batch, time, ...]. For a model trained on arrays, frames are the arrays' frames, in the arrays' units.
    For any other model, frames are the feature frames of `Codec.feature_frames`.

    Gradients flow from frames through `decode_latents` to latents, and through `soft_latents` to code probabilities.
    Latents hold the body, and not the `path_columns`. The path is coded and followed by the runtime, on the CPU, and
    gradients pass straight through that. The same holds for the jumps of a model of actions.

    Args:
        codec: The model.
        normalized: Whether frames are normalised feature frames, as the network sees them.
    """

    mean: Tensor
    std: Tensor

    def __init__(self, codec: Codec, *, normalized: bool = False) -> None:
        super().__init__()
        text, arrays = codec._native.graph()
        description = json.loads(text)
        tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
        self.codes, self.stride, self.features, self.fps = codec.codes, codec.stride, codec.features, codec.fps
        self.encoder = Operations(description["encoder"], tensors)
        self.quantizer = Quantizer(description["quantizer"], tensors, description["latent_width"])
        self.decoder = Operations(description["decoder"], tensors)
        statistics, layout = ({}, {}) if normalized else (tensors, description["representation"])
        self.register_buffer("mean", statistics.get("normalization.mean", torch.zeros(self.features)))
        self.register_buffer("std", statistics.get("normalization.std", torch.ones(self.features)))
        self.frame_shape = tuple(layout.get("frame_shape", [self.features]))
        self._frame_step = layout.get("frame_step", 1)
        changes_values = any(key in layout for key in ("ranges", "wrapped_channel", "channels"))
        self._representation = json.dumps(layout) if changes_values else ""
        self.path_columns = codec.path_columns
        self._path_model = codec._native.graph_bytes() if self.path_columns else b""
        self._jump_model = codec._native.graph_bytes() if "jumps" in description else b""
        self._has_stepped_channels = bool(description.get("jumps", {}).get("features"))
        self._normalized = normalized
        self.requires_grad_(False).eval()

    def encode(self, frames: Tensor, lengths: Tensor | Sequence[int] | None = None, *, levels: int = 0) -> Tensor:
        """Encode frames to tokens [batch, steps, levels].

        Args:
            frames: [batch, time, ...].
            lengths: Each clip's number of frames, [batch]. The tokens of shorter clips are padded with -1.
            levels: Use only the first N quantizer levels. 0 means all.
        """
        if lengths is not None:
            return _by_length(lambda part: self.encode(part, levels=levels), frames, torch.as_tensor(lengths), -1)
        with torch.no_grad():
            return self.quantize(self.encode_latents(frames), levels=levels, frames=frames)

    def decode(self, tokens: Tensor) -> Tensor:
        """Decode tokens to frames [batch, time, ...]. Trailing steps of -1 are padding, and decode to zeros.

        Args:
            tokens: [batch, steps, levels], with the first N of the model's levels.
        """
        if tokens.ndim == 3 and tokens.numel() > 0 and (tokens[:, -1] == -1).all(-1).any():
            lengths = tokens.shape[1] - (tokens == -1).all(-1).flip(1).cumprod(1).sum(1)
            return _by_length(self.decode, tokens, lengths, 0)
        return self.decode_latents(self.latents(tokens), tokens=tokens)

    def forward(self, frames: Tensor, *, levels: int = 0) -> Tensor:
        """Encode and decode frames. Gradients pass straight through the quantizer.

        Args:
            frames: [batch, time, ...].
            levels: Use only the first N quantizer levels. 0 means all.
        """
        latents = self.encode_latents(frames)
        tokens = self.quantize(latents, levels=levels, frames=frames)
        quantized = latents + (self.latents(tokens) - latents).detach()
        return self.decode_latents(quantized, tokens=tokens)[:, : frames.shape[1]]

    def encode_latents(self, frames: Tensor) -> Tensor:
        """Encode frames to unquantized latents [batch, steps, width].

        Args:
            frames: [batch, time, ...]. The last frame is repeated to fill the last step.
        """
        x = (self._feature_frames(frames) - self.mean) / self.std
        if self._jump_model:
            x = x - read_jumps(find_jumps(x, self.stride, self._jump_model), self._jump_model)[0].to(x.dtype)
        latents: Tensor = self.encoder(x)
        return latents

    def _feature_frames(self, frames: Tensor) -> Tensor:
        """The network's input before normalising, [batch, time, features], filled to whole steps."""
        if frames.ndim < 3 or frames.numel() == 0 or math.prod(frames.shape[2:]) != self.features:
            expected = ", ".join(map(str, self.frame_shape))
            raise Error(f"expected frames of shape [batch, time, {expected}], found {list(frames.shape)}")
        x = frames.to(self.mean.dtype)
        if self._representation:
            x = extracted(x.reshape(*x.shape[:2], *self.frame_shape), self._representation, self._frame_step)
        else:
            x = x[:, :: self._frame_step].flatten(2)
        return torch.cat([x, x[:, -1:].expand(-1, -x.shape[1] % self.stride, -1)], 1)

    def _body_columns(self, columns: int) -> list[int]:
        return [column for column in range(columns) if column not in self.path_columns]

    def quantize(self, latents: Tensor, *, levels: int = 0, frames: Tensor | None = None) -> Tensor:
        """Quantize latents to tokens [batch, steps, levels].

        Args:
            latents: [batch, steps, width].
            levels: Use only the first N quantizer levels. 0 means all.
            frames: The frames that the latents came from, whose path the `path_columns` then hold. By default they hold
                the path of what the latents decode to.
        """
        if not 0 <= levels <= len(self.codes):
            raise Error(f"asked for {levels} levels; the model has {len(self.codes)}")
        columns = levels or len(self.codes)
        if self._jump_model and frames is not None:
            jumps = find_jumps((self._feature_frames(frames) - self.mean) / self.std, self.stride, self._jump_model)
            jumps = nn.functional.pad(jumps, (0, columns - jumps.shape[2]), value=-1)
            return torch.where(jumps >= 0, jumps, shifted(self.quantizer.encode(latents, columns), (jumps >= 0).sum(2)))
        if len(self._body_columns(columns)) == columns:
            return self.quantizer.encode(latents, columns)
        body = self.quantizer.encode(latents, searched_levels(columns, self._path_model))
        with torch.no_grad():
            source = self.decoder(latents) * self.std + self.mean if frames is None else self._feature_frames(frames)
        return with_path(body, source, columns, self._path_model, self._normalized)

    def latents(self, tokens: Tensor) -> Tensor:
        """Return the decoder's input for tokens, [batch, steps, width].

        Args:
            tokens: [batch, steps, levels], with the first N of the model's levels.
        """
        if tokens.ndim != 3 or tokens.is_floating_point() or tokens.numel() == 0 or tokens.shape[2] > len(self.codes):
            expected = f"whole numbers of shape [batch, steps, 1 to {len(self.codes)}]"
            raise Error(f"expected tokens, which are {expected}, found {tokens.dtype} of shape {list(tokens.shape)}")
        tokens = tokens.long()
        for item, step, level in (
            (tokens < 0) | (tokens >= tokens.new_tensor(self.codes[: tokens.shape[2]]))
        ).nonzero():
            found = f"a token from 0 to {self.codes[level] - 1}, found {tokens[item, step, level]}"
            raise Error(f"batch item {item}, step {step}, level {level}: expected {found}")
        if self._jump_model:
            taken = read_jumps(tokens, self._jump_model)[1]
            return self.quantizer.decode(shifted(tokens, -taken).unbind(2), tokens.shape[2] - taken)
        return self.quantizer.decode([tokens[..., column] for column in self._body_columns(tokens.shape[2])])

    def soft_latents(self, weights: Tensor | Sequence[Tensor]) -> Tensor:
        """Return latents [batch, steps, width] for probabilities of codes, such as those of a Gumbel softmax.

        One-hot probabilities give the result of `latents`. Those of the `path_columns` are not used.

        Args:
            weights: [batch, steps, levels, codes], or a sequence with [batch, steps, codes] for each level.
        """
        if self._has_stepped_channels:
            raise Error("stepped channels move the levels from column to column; train the model with jumps=False")
        choices = weights.unbind(-2) if isinstance(weights, Tensor) else weights
        sizes = [choice.shape[2] if choice.ndim == 3 else None for choice in choices]
        if not sizes or sizes != self.codes[: len(sizes)]:
            found = [list(choice.shape) for choice in choices]
            raise Error(f"expected weights [batch, steps, codes] for levels of {self.codes} codes, found {found}")
        if self._jump_model:  # the first column's highest ids are offsets, and have no codes
            choices = [choices[0][..., : len(self.quantizer.own_levels[0].codes)], *choices[1:]]
        return self.quantizer.decode([choices[i].to(self.mean.dtype) for i in self._body_columns(len(choices))])

    def decode_latents(self, latents: Tensor, *, tokens: Tensor | None = None) -> Tensor:
        """Decode latents to frames [batch, time, ...].

        Args:
            latents: [batch, steps, width].
            tokens: [batch, steps, levels], whose path and jumps are applied. Without them, the root may drift.
        """
        x: Tensor = self.decoder(latents)
        if tokens is not None and self._jump_model:
            x = x + read_jumps(tokens, self._jump_model)[0].to(x.dtype)
        x = x * self.std + self.mean
        if tokens is not None and self.path_columns:
            x = steered(x, tokens, self._path_model, self._normalized)
        if self._representation:
            x = restored(x, self._representation)
        return x.reshape(*x.shape[:2], *self.frame_shape)


def load(source: StrPath | Codec | None = None, *, normalized: bool = False, **options: Any) -> Tokenizer:  # noqa: ANN401
    """Open a model as a PyTorch module on the CPU.

    Args:
        source: A Codec, or any source that `kinetok.load` opens.
        normalized: Whether frames are normalised feature frames, as the network sees them.
        **options: Passed to `kinetok.load`.
    """
    return Tokenizer(source if isinstance(source, Codec) else load_codec(source, **options), normalized=normalized)
