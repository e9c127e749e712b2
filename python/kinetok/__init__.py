"""Motion to discrete tokens and back, with a model that `kinetok train` made."""

from importlib.metadata import version as _version

from ._codec import Codec, load
from ._core import Error
from ._streams import Decoder, Encoder, PoseDecoder, PoseEncoder

__all__ = ["Codec", "Decoder", "Encoder", "Error", "PoseDecoder", "PoseEncoder", "load"]
__version__ = _version("kinetok")
