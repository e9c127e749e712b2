"""Training, by the `kinetok-torch` program."""

from __future__ import annotations

import hashlib
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Episodes, Frames, StrPath, as_frames
from ._codec import Codec, existing, load

_PROGRAM = "kinetok-torch"
_HUMANML_FRAMES = ((263,), (251,), (272,))


def _find_trainer() -> str:
    if trainer := shutil.which(_PROGRAM, path=sysconfig.get_path("scripts")) or shutil.which(_PROGRAM):
        return trainer
    if sys.platform != "linux":
        raise _core.Error("the trainer runs only on Linux. On Windows, install kinetok[train] in WSL")
    pip = f"{shlex.quote(sys.executable)} -m pip install"
    raise _core.Error(
        f"training needs the trainer and PyTorch. Install them with\n  {pip} 'kinetok[train]'\n"
        f"or, in kinetok's checkout, with\n  {pip} ./trainer"
    )


def _flag(key: str, value: object) -> str:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, str | os.PathLike):
        return f"--{key}={os.fspath(value)}"
    if isinstance(value, list | tuple):
        return f"--{key}={','.join(map(str, value))}"
    return f"--{key}={json.dumps(dict(value) if isinstance(value, Mapping) else value)}"


def _checked(clips: Iterable[ArrayLike], name: str) -> list[Frames]:
    arrays = [as_frames(clip) for clip in clips]
    if not arrays:
        raise _core.Error(f"expected at least one array in {name}")
    for index, array in enumerate(arrays):
        if array.ndim < 2 or array.shape[1:] != arrays[0].shape[1:]:
            expected = ", ".join(["frames", *map(str, arrays[0].shape[1:] or ["channels"])])
            raise _core.Error(f"{name}[{index}]: expected shape [{expected}], found {list(array.shape)}")
    return arrays


def _store(arrays: list[Frames], run: Path, name: str) -> Path:
    """Write the arrays into a folder that is named by their contents, so that other arrays never replace them."""
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(repr(array.shape).encode())
        digest.update(array.data)
    folder = run / f"{name}-{digest.hexdigest()[:12]}"
    if not folder.exists():
        unfinished = folder.with_name(f".{folder.name}")
        unfinished.mkdir(parents=True, exist_ok=True)
        for index, array in enumerate(arrays):
            np.save(unfinished / f"{index:06}.npy", array)
        unfinished.rename(folder)
    return folder


def _run(command: list[str], progress: bool) -> None:
    """Run the trainer. Its log goes through `sys.stderr`, so that a notebook shows it, and its error is raised."""
    interrupted = False
    with (
        tempfile.NamedTemporaryFile("r", errors="backslashreplace") as errors,
        subprocess.Popen(
            [*command, _flag("quiet", not progress)],
            stdout=subprocess.PIPE if progress else subprocess.DEVNULL,
            stderr=subprocess.STDOUT if progress else subprocess.PIPE,
            env=os.environ | {"KINETOK_ERROR_FILE": errors.name},
            text=True,
            errors="backslashreplace",
        ) as process,
    ):
        log = process.stdout or process.stderr
        assert log is not None
        while True:
            try:
                if not (line := log.readline()):
                    break
                print(line, end="", file=sys.stderr, flush=True)
            except KeyboardInterrupt:
                # The first Ctrl-C asks the trainer to save and stop. A second one does not wait.
                process.send_signal(signal.SIGKILL if interrupted else signal.SIGINT)
                interrupted = True
        status, message = process.wait(), errors.read().strip()
    if interrupted:
        raise KeyboardInterrupt("training has stopped; the same call resumes it")
    if status != 0:
        raise _core.Error(message or f"the trainer ended with status {status}")


def train(
    data: StrPath | Iterable[ArrayLike],
    out_dir: StrPath,
    *,
    config: StrPath | None = None,
    val: StrPath | Iterable[ArrayLike] | None = None,
    resume: bool = True,
    progress: bool = True,
    **keys: object,
) -> Codec:
    """Train a tokenizer, and return its best checkpoint.

    Ctrl-C saves a checkpoint and raises KeyboardInterrupt. Repeating the call then resumes the run.

    Args:
        data: A folder of clips, or arrays of shape [frames, ...], which are copied into the run folder.
        out_dir: The run folder.
        config: A preset such as "motion_lm", or a JSON file.
        val: Validation clips, as a folder or arrays. None holds out part of `data`.
        resume: Whether to continue a run that `out_dir` already holds.
        progress: Whether to print the trainer's progress to stderr. Warnings are always printed.
        **keys: Any keys of `kinetok train --help`, such as `total_iter=2000`, `fps=50` or `nproc=2`.
    """
    command = [_find_trainer(), "train", _flag("out_dir", out_dir), *(["--resume"] if resume else [])]
    if isinstance(data, Episodes):
        names = data.names and [name.replace(",", " ") for name in data.names]
        keys = {"fps": data.fps, "channel_names": names if config == "actions" else None, **keys}
    for key, name, clips in (("data_root", "data", data), ("val_root", "val", val)):
        if isinstance(clips, str | os.PathLike):
            keys[key] = existing(clips)
        elif clips is not None:
            arrays = _checked(clips, name)
            keys[key] = _store(arrays, Path(out_dir), name)
            keys.setdefault("humanml", arrays[0].shape[1:] in _HUMANML_FRAMES or None)
    _run(
        command + [_flag(key, value) for key, value in {"config": config, **keys}.items() if value is not None],
        progress,
    )
    return load(out_dir)
