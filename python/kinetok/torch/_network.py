"""A model's graph in plain PyTorch. `description` and `tensors` are those of a model file."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

MOST_GAIN = 64
LARGEST_PREDICTION = 12
GAIN_INPUTS = (-8, 2.5)


class Convolution(nn.Module):
    def __init__(self, settings: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.weight = nn.Parameter(tensors[settings["name"] + ".weight"])
        self.bias = nn.Parameter(tensors[settings["name"] + ".bias"])
        self.padding = (settings.get("pad_left", 0), settings.get("pad_right", 0))
        self.stride, self.dilation, self.upsample = (settings.get(key, 1) for key in ("stride", "dilation", "upsample"))
        self.slopes = (settings.get("input_slope", 1), settings.get("negative_slope", 1))
        self.muted = -(-self.padding[0] // self.stride) if settings.get("mute_padding") else 0

    def forward(self, x: Tensor) -> Tensor:
        if self.slopes[0] != 1:
            x = functional.leaky_relu(x, self.slopes[0])
        x = functional.pad(x.transpose(1, 2), self.padding)
        x = functional.conv1d(x, self.weight, self.bias, self.stride, 0, self.dilation)
        if self.slopes[1] != 1:
            x = functional.leaky_relu(x, self.slopes[1])
        if self.muted:
            x = x * (torch.arange(x.shape[2], device=x.device) >= self.muted)
        return x.transpose(1, 2).reshape(len(x), x.shape[2] * self.upsample, -1)


class Repeat(nn.Module):
    def __init__(self, settings: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.upsample = settings.get("upsample", 1)

    def forward(self, x: Tensor) -> Tensor:
        return x.repeat_interleave(self.upsample, 1)


class OverlapAdd(nn.Module):
    fade: Tensor

    def __init__(self, settings: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.upsample = settings.get("upsample", 1)
        self.register_buffer("fade", torch.tensor(settings["fade"], dtype=torch.float32)[:, None])

    def forward(self, x: Tensor) -> Tensor:
        overlap = len(self.fade)
        rows = x.reshape(*x.shape[:2], self.upsample + overlap, -1)
        heads, middles, tails = rows.split_with_sizes([overlap, self.upsample - overlap, overlap], 2)
        heads = torch.cat([heads[:, :1], tails[:, :-1] + self.fade * (heads[:, 1:] - tails[:, :-1])], 1)
        frames = torch.cat([torch.cat([heads, middles], 2).flatten(1, 2), tails[:, -1]], 1)
        return frames.narrow(1, overlap // 2, x.shape[1] * self.upsample)


class Operations(nn.Module):
    """An encoder or a decoder, on [batch, time, channels]."""

    def __init__(self, operations: Sequence[Mapping[str, Any]], tensors: Mapping[str, Tensor]) -> None:
        super().__init__()
        kinds = {"conv": Convolution, "repeat": Repeat, "overlap_add": OverlapAdd}
        self.layers = nn.ModuleList(kinds[settings["op"]](settings, tensors) for settings in operations)
        self.residuals = [settings.get("residual", 0) for settings in operations]

    def forward(self, x: Tensor) -> Tensor:
        inputs = []
        for layer, residual in zip(self.layers, self.residuals, strict=True):
            inputs.append(x)
            x = layer(x) + inputs[-residual] if residual else layer(x)
        return x


class Predictor(nn.Module):
    """Guesses a level's value in each step, and its code's gain, from the earlier levels and from its last value."""

    def __init__(self, name: str, tensors: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.context_scale = float(tensors[f"{name}.context_scale"])
        self.context, self.past, self.out = (
            self._layer(f"{name}.{key}", tensors) for key in ("context", "past", "out")
        )

    @staticmethod
    def _layer(name: str, tensors: Mapping[str, Tensor]) -> nn.Linear:
        outputs, inputs = tensors[f"{name}.weight"].shape
        layer = nn.Linear(inputs, outputs, device="meta")
        layer.weight, layer.bias = nn.Parameter(tensors[f"{name}.weight"]), nn.Parameter(tensors[f"{name}.bias"])
        return layer

    def forward(self, earlier: Tensor, code_of: Callable[[int, Tensor, Tensor], Tensor]) -> Tensor:
        """Return the level's values, [batch, steps, width] as `earlier`. `code_of` gets a step, its guess and gain."""
        sums = earlier * self.context_scale
        is_first = (torch.arange(sums.shape[1], device=sums.device) == 0).to(sums.dtype).expand(len(sums), -1)
        terms = self.context(torch.cat([sums, sums.diff(dim=1, prepend=sums[:, :1]), is_first[..., None]], 2))
        values = [torch.zeros_like(sums[:, 0])]
        for step, own in enumerate(terms.unbind(1)):
            hidden, direct = (own + self.past(values[-1])).tensor_split([self.out.in_features], 1)
            outputs = direct + self.out(hidden.relu())
            guess = outputs[:, :-1].clamp(-LARGEST_PREDICTION, LARGEST_PREDICTION)
            half = outputs[:, -1:].clamp(*GAIN_INPUTS) / 2
            gain = (half + (half * half + 1).sqrt()).square()
            values.append(guess + gain * code_of(step, guess, gain))
        return torch.stack(values[1:], 1)


class Level(nn.Module):
    """One quantizer level. Quantizes its `columns` of the residual, divided by `scale` and its group's gain."""

    codes: Tensor
    columns: Tensor
    gains: Tensor | None

    def __init__(self, settings: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> None:
        super().__init__()
        name, self.group, self.search = settings.get("name"), settings.get("group", 0), settings["search"]
        self.digits = settings.get("digits", [])
        codes = self._digit_codes() if self.digits else tensors[settings["codes"]]
        self.scale = float(tensors[f"{name}.scale"]) if name else 1.0
        self.register_buffer("codes", codes)
        self.register_buffer("columns", tensors[f"{name}.columns"].long() if name else torch.arange(codes.shape[1]))
        self.register_buffer("gains", tensors[f"{name}.gains"] if settings.get("gains") else None)
        self.predictor = Predictor(f"{name}.predictor", tensors) if settings.get("predicts") else None

    def _digit_codes(self) -> Tensor:
        ids = torch.arange(max(digit["weight"] * len(digit["values"]) for digit in self.digits))
        values = [torch.tensor(digit["values"])[ids // digit["weight"] % len(digit["values"])] for digit in self.digits]
        return torch.stack(values, 1).float()

    def choose(self, seen: Tensor) -> Tensor:
        if self.digits:
            below = [(seen[..., k, None] > seen.new_tensor(d["thresholds"])).sum(-1) for k, d in enumerate(self.digits)]
            return torch.stack([count * d["weight"] for count, d in zip(below, self.digits, strict=True)]).sum(0)
        scores = seen @ self.codes.T
        return (scores - self.codes.square().sum(1) / 2 if self.search == "nearest" else scores).argmax(-1)

    def pick(self, table: Tensor, choice: Tensor) -> Tensor:
        """Rows of `table` by the ids in `choice`, or their weighted mean if `choice` is weights [..., codes]."""
        return choice.to(table.dtype) @ table if choice.is_floating_point() else table[choice]

    def values(self, choice: Tensor, earlier: Tensor) -> Tensor:
        """What `choice` adds to the level's columns, before scaling. `earlier` is the earlier levels' sum."""
        codes = self.pick(self.codes, choice)
        if self.predictor is None:
            return codes
        values: Tensor = self.predictor(earlier[..., self.columns], lambda step, _guess, _gain: codes[:, step])
        return values

    def quantize(self, seen: Tensor, earlier: Tensor) -> tuple[Tensor, Tensor]:
        """Return the ids for `seen`, and their `values`."""
        if self.predictor is None:
            chosen = self.choose(seen)
            return chosen, self.codes[chosen]
        ids = []

        def code_of(step: int, guess: Tensor, gain: Tensor) -> Tensor:
            ids.append(self.choose((seen[:, step] - guess) / gain))
            return self.codes[ids[-1]]

        values = self.predictor(earlier[..., self.columns], code_of)
        return torch.stack(ids, 1), values


class Quantizer(nn.Module):
    def __init__(self, description: Mapping[str, Any], tensors: Mapping[str, Tensor], width: int) -> None:
        super().__init__()
        plain = [{"search": "nearest", "codes": f"{name}.embed"} for name in description.get("codebooks", [])]
        self.own_levels = [Level(settings, tensors) for settings in description.get("levels", plain)]
        self.levels = nn.ModuleList(self.own_levels)
        self.width = width

    @staticmethod
    def _scaled(level: Level, choice: Tensor, values: Tensor, gains: dict[int, Tensor]) -> Tensor:
        """Return `values` in the latent's unit, and update the gain of the level's group."""
        gain = gains.get(level.group, values.new_ones(()))
        if level.gains is not None:
            gains[level.group] = (gain * level.pick(level.gains[:, None], choice)).clamp(1 / MOST_GAIN, MOST_GAIN)
        return level.scale * gain * values

    @torch.no_grad()
    def encode(self, latents: Tensor, levels: int) -> Tensor:
        gains: dict[int, Tensor] = {}
        ids = []
        with torch.autocast(latents.device.type, enabled=False):  # half precision would choose other codes
            latents = latents.to(self.own_levels[0].codes.dtype)
            earlier = torch.zeros_like(latents)
            for level in self.own_levels[:levels]:
                seen = latents[..., level.columns] / (level.scale * gains.get(level.group, 1))
                chosen, values = level.quantize(seen, earlier)
                values = self._scaled(level, chosen, values, gains)
                latents = latents.index_add(-1, level.columns, -values)
                earlier = earlier.index_add(-1, level.columns, values)
                ids.append(chosen)
        return torch.stack(ids, -1)

    def decode(self, choices: Sequence[Tensor], counts: Tensor | None = None) -> Tensor:
        """Return latents. `choices` has ids [batch, steps] or weights [batch, steps, codes] for each level used.

        `counts` [batch, steps], if given, is how many of those levels each step uses.
        """
        gains: dict[int, Tensor] = {}
        latents = self.own_levels[0].codes.new_zeros(*choices[0].shape[:2], self.width)
        for index, (level, choice) in enumerate(zip(self.own_levels, choices, strict=False)):
            values = self._scaled(level, choice, level.values(choice, latents), gains)
            if counts is not None:
                values = values * (counts > index)[..., None]
            latents = latents.index_add(-1, level.columns, values)
        return latents
