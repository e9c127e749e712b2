"""Models as folders of the Hugging Face Hub."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from . import _core
from ._arrays import StrPath
from ._optional import optional

if TYPE_CHECKING:
    from ._codec import Codec

MODEL_FILE = "model.safetensors"
SETTINGS_FILE = "processor_config.json"
_CARD_FILE = "README.md"


def _names_a_repository(source: StrPath) -> bool:
    """Whether `source` is "owner/name", and cannot be a mistyped path, which must not be sent to a server."""
    if not isinstance(source, str) or not re.fullmatch(r"\w[\w-]*/\w[\w.-]*", source, re.ASCII):
        return False
    return Path(source).suffix not in (".safetensors", ".pth", ".pt", ".tar") and not os.path.lexists(
        Path(source).parent
    )


def local_source(source: StrPath, **download: object) -> StrPath:
    """Return `source`, or the folder of a downloaded copy if it names a repository.

    Args:
        source: A path, or a repository's name.
        **download: Passed to `huggingface_hub.snapshot_download`.
    """
    if not _names_a_repository(source):
        return source
    try:
        hub = optional("huggingface_hub", "hub")
        folder = hub.snapshot_download(source, allow_patterns=[MODEL_FILE, SETTINGS_FILE], **download)
    except Exception as error:  # the library's errors have no common base, and depend on its HTTP client
        cause = str(error).strip().partition("\n")[0]
        raise FileNotFoundError(
            f"{source}: no such file, and no download from the Hugging Face Hub: {cause}"
        ) from error
    if not Path(folder, MODEL_FILE).exists():
        raise _core.Error(f"{source}: the repository has no {MODEL_FILE}")
    return Path(folder)


def _card(codec: Codec, use: str) -> str:
    steps = codec.fps / codec.stride
    return f"""---
library_name: kinetok
tags:
- tokenizer
- {"robotics" if codec._native.is_for_actions() else "motion"}
---

# A kinetok tokenizer

It turns motion into discrete tokens and back. Tokens are `[steps, columns]`, and any first columns decode by
themselves.

| | |
|---|---|
| model hash | `{codec.hash}` |
| frames | {codec.features} features at {codec.fps:g} fps |
| a step | {codec.stride} frames |
| columns | {len(codec.codes)}, with up to {max(codec.codes)} codes each |
| tokens a second | {steps:g} for each column, {steps * len(codec.codes):g} in all |

## Use

Install `kinetok[hub]`. `source` is this repository's name, or its folder.

```python
{use}
```

`kinetok inspect {MODEL_FILE}` shows the input that the model takes, and its errors in validation.
"""


def save_folder(codec: Codec, folder: StrPath, files: dict[str, bytes], use: str, force: bool) -> None:
    """Write `files` by name, and a model card that shows the code `use`. A card that is there stays."""
    if not Path(folder, _CARD_FILE).exists():
        files = files | {_CARD_FILE: _card(codec, use).encode()}
    _core.write_model({Path(folder, name): contents for name, contents in files.items()}, force)
