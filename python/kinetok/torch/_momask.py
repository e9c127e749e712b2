"""Any model behind the calls that MoMask's and T2M-GPT's second stages make."""

from __future__ import annotations

import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from ._module import Tokenizer


class MoMaskVQ(nn.Module):
    """Stands in for MoMask's RVQVAE. Its frames are normalised, as that project's loaders give them.

    `mean` and `std` are what those loaders normalise with. By default they are the model's own, which the attributes of
    these names give.
    """

    mean: Tensor
    std: Tensor

    def __init__(self, tokenizer: Tokenizer, mean: ArrayLike | None = None, std: ArrayLike | None = None) -> None:
        super().__init__()
        self.tokenizer = tokenizer
        self.num_code, self.code_dim = max(tokenizer.codes), tokenizer.quantizer.width
        self.num_quantizers = len(tokenizer.codes)
        self.register_buffer("mean", torch.as_tensor(tokenizer.mean if mean is None else mean).to(tokenizer.mean))
        self.register_buffer("std", torch.as_tensor(tokenizer.std if std is None else std).to(tokenizer.std))

    def encode(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        """Tokens [batch, steps, levels], and what each level adds to the latents, [levels, batch, width, steps]."""
        tokens = self.tokenizer.encode(frames * self.std + self.mean)
        sums = torch.stack([self.tokenizer.latents(tokens[..., : level + 1]) for level in range(self.num_quantizers)])
        return tokens, torch.cat([sums[:1], sums.diff(dim=0)]).transpose(2, 3)

    def forward_decoder(self, tokens: Tensor) -> Tensor:
        """Tokens of any first levels to frames [batch, time, features]. A token of -1 adds nothing."""
        levels = zip(tokens.long().unbind(2), self.tokenizer.codes, strict=False)
        weights = [nn.functional.one_hot(ids + 1, codes + 1)[..., 1:] for ids, codes in levels]
        return (self.tokenizer.decode_latents(self.tokenizer.soft_latents(weights)) - self.mean) / self.std

    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The reconstruction, and zeros in place of a commitment loss and a perplexity."""
        decoded = (self.tokenizer(frames * self.std + self.mean) - self.mean) / self.std
        return decoded, decoded.new_zeros(()), decoded.new_zeros(())


class T2MGPTVQ(nn.Module):
    """Stands in for T2M-GPT's HumanVQVAE, with the model's first level. The arguments are those of `MoMaskVQ`."""

    def __init__(self, tokenizer: Tokenizer, mean: ArrayLike | None = None, std: ArrayLike | None = None) -> None:
        super().__init__()
        self.vqvae = MoMaskVQ(tokenizer, mean, std)

    def encode(self, frames: Tensor) -> Tensor:
        """Frames to tokens [batch, steps]."""
        return self.vqvae.tokenizer.encode(frames * self.vqvae.std + self.vqvae.mean, levels=1)[..., 0]

    def forward_decoder(self, tokens: Tensor) -> Tensor:
        """One clip's tokens to frames [1, time, features]."""
        return self.vqvae.forward_decoder(tokens.reshape(1, -1, 1))
