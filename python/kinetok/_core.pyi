import enum
from typing import Generic, TypeVar

from ._arrays import Frames, StrPath, Tokens

_In = TypeVar("_In")
_Out = TypeVar("_Out")

class Error(ValueError): ...

class Weights(enum.Enum):
    best = 0
    live = 1
    ema = 2

class EncodeOptions:
    levels: int
    root_rate: float
    normalized: bool
    key: str
    beam: int
    max_error: float
    force: bool
    animation: str
    joint_map: StrPath

class DecodeOptions:
    rig: StrPath
    joint_map: StrPath
    def __init__(
        self, skeleton: StrPath, frames: int, normalized: bool, positions: bool, flat: bool, levels: int, force: bool, /
    ) -> None: ...

class StreamOptions:
    def __init__(self, levels: int, threads: int, normalized: bool, beam: int, /) -> None: ...

class PoseStreamOptions:
    def __init__(self, levels: int, fps: float, skeleton: StrPath, /) -> None: ...

class Model:
    hash: int
    features: int
    codes: list[int]
    stride: int
    latency_frames: int

class Codec:
    model: Model
    fps: float
    @staticmethod
    def open(source: StrPath, weights: Weights, stats: StrPath, unit_mm: float, foot_lock: bool | None, /) -> Codec: ...
    def encode_array(self, clip: Frames, options: EncodeOptions, /) -> tuple[Tokens, list[str]]: ...
    def encode_path(self, clip: StrPath, options: EncodeOptions, /) -> tuple[Tokens, list[str]]: ...
    def encode_file(self, clip: StrPath, output: StrPath, options: EncodeOptions, /) -> list[str]: ...
    def decode_array(self, tokens: Tokens, options: DecodeOptions, /) -> tuple[Frames, list[str]]: ...
    def decode_tokens(self, tokens: Tokens, output: StrPath, options: DecodeOptions, /) -> list[str]: ...
    def decode_file(self, tokens: StrPath, output: StrPath, options: DecodeOptions, /) -> list[str]: ...
    def encode_folder(
        self, model: StrPath, clips: StrPath, output: StrPath, options: EncodeOptions, /
    ) -> tuple[list[str], list[str]]: ...
    def feature_frames(self, clip: StrPath, /) -> tuple[Frames, list[str]]: ...
    def skeleton(self) -> tuple[list[str], list[int], Frames]: ...
    def code_vectors(self, level: int, /) -> Frames: ...
    def latents(self, tokens: Tokens, /) -> Frames: ...
    def graph(self) -> tuple[str, dict[str, Frames]]: ...
    def view(self, names: list[str], clips: list[Tokens], /) -> tuple[str, list[str]]: ...

def read_ktk_tokens(path: StrPath, /) -> Tokens: ...

class _Stream(Generic[_In, _Out]):
    levels: int
    def push(self, values: _In, /) -> _Out: ...
    def flush(self) -> _Out: ...
    def reset(self) -> None: ...

class Encoder(_Stream[Frames, Tokens]):
    def __init__(self, model: Model, options: StreamOptions, /) -> None: ...

class Decoder(_Stream[Tokens, Frames]):
    def __init__(self, model: Model, options: StreamOptions, /) -> None: ...

class PoseEncoder(_Stream[Frames, Tokens]):
    channels: list[str]
    def __init__(self, codec: Codec, options: PoseStreamOptions, /) -> None: ...

class PoseDecoder(_Stream[Tokens, Frames]):
    channels: list[str]
    def __init__(self, codec: Codec, options: PoseStreamOptions, /) -> None: ...
