"""The tokens of jumps, which the runtime finds and reads on the CPU."""

import functools

import torch
from torch import Tensor

from .. import _core

_parse = functools.lru_cache(maxsize=8)(_core.JumpCoder.parse)


def find_jumps(frames: Tensor, stride: int, model: bytes) -> Tensor:
    """The jumps' tokens [batch, steps, columns], padded with -1, of normalised frames [batch, time, features]."""
    steps = frames.detach().to("cpu", torch.float32).reshape(-1, stride, frames.shape[2]).contiguous()
    ids = torch.from_numpy(_parse(model).find(steps.numpy()))
    return ids.to(frames.device, torch.long).reshape(len(frames), frames.shape[1] // stride, ids.shape[1])


def read_jumps(tokens: Tensor, model: bytes) -> tuple[Tensor, Tensor]:
    """What the jumps in tokens add to normalised frames [batch, time, features], and their columns [batch, steps]."""
    added, columns = _parse(model).read(tokens.to("cpu", torch.int32).flatten(0, 1).contiguous().numpy())
    return (
        torch.from_numpy(added).to(tokens.device).reshape(len(tokens), -1, added.shape[2]),
        torch.from_numpy(columns).to(tokens.device, torch.long).reshape(tokens.shape[:2]),
    )


def shifted(tokens: Tensor, by: Tensor) -> Tensor:
    """Each step's tokens, `by` [batch, steps] columns later. The columns that this frees hold 0."""
    places = torch.arange(tokens.shape[2], device=tokens.device) - by[..., None]
    inside = (places >= 0) & (places < tokens.shape[2])
    return tokens.gather(2, places.clamp(0, tokens.shape[2] - 1)) * inside
