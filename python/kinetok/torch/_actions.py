"""What the runtime does to one channel [batch, time] of actions, before the network and after it."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor


def _wrapped(angles: Tensor, channel: Mapping[str, Any]) -> Tensor:
    turns: Tensor = channel["period"] * ((angles - channel["lowest"]) / channel["period"]).floor()
    return angles - turns


def unwound(values: Tensor, channel: Mapping[str, Any], chunk: int) -> Tensor:
    if "period" not in channel:
        return values
    chunks = _wrapped(values, channel).reshape(len(values), -1, chunk)
    turns: Tensor = channel["period"] * (chunks.diff(prepend=chunks[..., :1]) / channel["period"]).round().cumsum(2)
    return (chunks - turns).flatten(1)


def restored(values: Tensor, channel: Mapping[str, Any]) -> Tensor:
    """Gradients pass straight through the choice of a discrete value."""
    if "period" in channel:
        values = _wrapped(values, channel)
    if "values" in channel:
        choices = values.new_tensor(channel["values"])
        values = choices[(values[..., None] - choices).abs().argmin(-1)] + (values - values.detach())
    return torch.clamp(values, *channel["limits"]) if "limits" in channel else values
