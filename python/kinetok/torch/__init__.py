"""Models as `torch.nn.Module`s, and encoded folders as data sets. Only this part of kinetok imports PyTorch."""

from ._dataset import TokenDataset
from ._module import Tokenizer, load
from ._momask import T2MGPTVQ, MoMaskVQ

__all__ = ["T2MGPTVQ", "MoMaskVQ", "TokenDataset", "Tokenizer", "load"]
