"""Readers of robots' episodes: LeRobot data sets and HDF5 files."""

from __future__ import annotations

import json
import warnings
from itertools import compress
from pathlib import Path

import numpy as np

from . import _core
from ._arrays import Episodes, StrPath, as_frames
from ._codec import existing
from ._optional import optional

_USUAL_KEYS = ["action", "actions"]


def _files_under(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """Find files by suffix. Hidden ones, such as the `._*` files that macOS adds to a copy, hold no episodes."""
    return [path for path in folder.rglob("[!.]*") if path.suffix.lower() in suffixes]


def _flat_names(names: object) -> list[str]:
    """Flatten channel names, which LeRobot stores as a list, a list in a list, or a dict."""
    if isinstance(names, dict) and all(isinstance(place, int) for place in names.values()):
        return sorted(names, key=names.__getitem__)
    if isinstance(names, dict | list):
        return [name for inner in (names.values() if isinstance(names, dict) else names) for name in _flat_names(inner)]
    return [names] if isinstance(names, str) else []


def _in_split(numbers: list[int], splits: dict[str, str], split: str) -> list[bool]:
    """Say which episodes belong to `split`. `splits` gives each split's episode numbers as "first:end"."""
    if split not in {"all", "train", *splits}:
        raise ValueError(f"expected the split {split!r}, found {list(splits)}")
    ranges = {name: range(*map(int, text.split(":"))) for name, text in splits.items()}
    if split == "train":  # tools that add episodes do not always extend its range
        return [number in ranges.get(split, ()) or not any(number in r for r in ranges.values()) for number in numbers]
    return [split == "all" or number in ranges[split] for number in numbers]


def read_lerobot(folder: StrPath, key: str = "", *, split: str = "train") -> Episodes:
    """Read the episodes of a LeRobot data set (version 2 or 3) in order, with their rate and channel names.

    Args:
        folder: The data set's folder, which holds `meta/` and `data/`.
        key: The feature to read. By default "action" or "actions". A feature with several axes is flattened.
        split: One of the data set's `splits`, or "all". "train" takes every episode that no other split names.
    """
    parquet = optional("pyarrow.parquet", "lerobot")
    info_path = Path(existing(folder), "meta/info.json")
    try:
        info = json.loads(info_path.read_bytes())
        features, fps = info["features"], info["fps"]
    except (ValueError, KeyError) as error:
        raise _core.Error(f"{info_path}: expected JSON with 'features' and 'fps': {error}") from None
    keys = [key] if key else _USUAL_KEYS
    if not (key := next((name for name in keys if name in features), "")):
        raise _core.Error(f"{info_path}: expected the feature {' or '.join(map(repr, keys))}, found {list(features)}")
    actions, places = [], []
    for path in sorted(_files_under(Path(folder, "data"), (".parquet",))):
        try:
            table = parquet.read_table(path, columns=[key, "episode_index", "frame_index"])
            values = table[key].combine_chunks()
            values = getattr(values, "storage", values)  # `datasets` wraps arrays of several axes in a type of its own
            while values.type.num_fields:
                values = values.flatten()
            actions.append(as_frames(values.to_numpy(zero_copy_only=False)).reshape(len(table), -1))
        except (ValueError, TypeError, OSError) as error:
            raise _core.Error(f"{path}: cannot read {key!r}: {str(error).splitlines()[0]}") from None
        places.append([table[name].to_numpy() for name in ("frame_index", "episode_index")])
    if not actions:
        raise _core.Error(f"{folder}: expected .parquet files under data/")
    frames, episodes = np.concatenate(places, axis=1)
    order = np.lexsort([frames, episodes])
    parts = np.split(np.concatenate(actions)[order], np.flatnonzero(np.diff(episodes[order])) + 1)
    if len(parts) != info.get("total_episodes", len(parts)):
        warnings.warn(f"{folder}: it has {len(parts)} of its {info['total_episodes']} episodes", stacklevel=2)
    try:
        wanted = _in_split(np.unique(episodes).tolist(), info.get("splits") or {}, split)
    except (ValueError, TypeError, AttributeError) as error:
        raise _core.Error(f"{info_path}: splits: {error}") from None
    if not any(wanted):
        raise _core.Error(f"{folder}: it has no episode of the split {split!r}")
    names = _flat_names(features[key].get("names"))
    return Episodes(compress(parts, wanted), fps, names if len(names) == parts[0].shape[1] else None)


def read_hdf5(source: StrPath, key: str = "") -> Episodes:
    """Read episodes from HDF5: one per file as in ALOHA, or robomimic's demos. The files give no rate.

    Args:
        source: An HDF5 file, or a folder of such files.
        key: The HDF5 dataset to read in each episode. By default "action" or "actions".
    """
    h5py = optional("h5py", "hdf5")

    def in_order(name: object) -> tuple[int, str]:
        return len(str(name)), str(name)  # demo_2 comes before demo_10

    top = Path(existing(source))
    paths = _files_under(top, (".hdf5", ".h5")) if top.is_dir() else [top]
    keys, episodes = [key] if key else _USUAL_KEYS, Episodes([])
    for path in sorted(paths, key=in_order):
        try:
            file = h5py.File(path, "r")
        except OSError as error:
            raise _core.Error(f"{path}: cannot read it as HDF5: {error}") from None
        with file:
            has_demos = isinstance(file.get("data"), h5py.Group) and not any(name in file for name in keys)
            for group in [file["data"][name] for name in sorted(file["data"], key=in_order)] if has_demos else [file]:
                found = [group[name] for name in keys if name in group and isinstance(group[name], h5py.Dataset)]
                if not found:
                    raise _core.Error(f"{path}: {group.name}: expected {' or '.join(keys)}, found {list(group)}")
                episodes.append(as_frames(found[0][()]).reshape(len(found[0]), -1))
    if not episodes:
        raise _core.Error(f"{source}: expected episodes in .hdf5 or .h5 files")
    return episodes
