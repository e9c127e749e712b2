"""Models as `torch.nn.Module`s, and encoded folders as data sets. Only this part of kinetok imports PyTorch."""

from ._dataset import TokenDataset
from ._module import Tokenizer, load

__all__ = ["TokenDataset", "Tokenizer", "load"]
