#!/usr/bin/env python3
"""Decode one clip's tokens onto several characters, and draw a strip of poses for each.

usage: draw_characters.py CLIP FIRST_SECOND LAST_SECOND OUTPUT.png CHARACTER.glb...

It needs matplotlib and the kinetok package. docs/three_characters.png shows CMU's clip 88_07 from 0 to 1.4 s, on
examples/figure and on `human-female.glb` and `human-zombie.glb` of Mesh2Motion (CC0).
"""

import json
import struct
import sys
import tempfile
from pathlib import Path

import kinetok
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.collections import PolyCollection
from numpy.typing import NDArray

Values = NDArray[np.float64]
LEVELS, POSES = 6, 8
TYPES = {5121: "u1", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4, "MAT4": 16}
COLOURS = [(0.2, 0.45, 0.85), (0.92, 0.45, 0.15), (0.25, 0.62, 0.35)]
LIGHT = np.array([0.4, 0.5, 0.77])


def matrix(translation: Values, rotation: Values, scale: Values) -> Values:
    cross = np.cross(np.eye(3), rotation[:3])
    result = np.eye(4)
    result[:3, :3] = (np.eye(3) + 2 * rotation[3] * cross + 2 * cross @ cross) * scale
    result[:3, 3] = translation
    return result


class Character:
    """A GLB file with one animation, whose keys are frames."""

    def __init__(self, path: Path) -> None:
        contents = path.read_bytes()
        (length,) = struct.unpack_from("<I", contents, 12)
        self.file, self.data = json.loads(contents[20 : 20 + length]), contents[28 + length :]

    def values(self, index: int) -> Values:
        accessor = self.file["accessors"][index]
        view, kind = self.file["bufferViews"][accessor["bufferView"]], np.dtype(TYPES[accessor["componentType"]])
        width, start = WIDTHS[accessor["type"]], view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
        strides = view.get("byteStride", width * kind.itemsize), kind.itemsize
        return np.ndarray((accessor["count"], width), kind, self.data, start, strides).astype(float)

    def triangles(self, frame: int) -> Values:
        """The skin's triangles in the world, [triangles, 3, 3]."""
        rest = {"translation": [0, 0, 0], "rotation": [0, 0, 0, 1], "scale": [1, 1, 1]}
        nodes = [rest | node for node in self.file["nodes"]]
        [animation] = self.file["animations"]
        for channel in animation["channels"]:
            keys = self.values(animation["samplers"][channel["sampler"]]["output"])
            nodes[channel["target"]["node"]][channel["target"]["path"]] = keys[min(frame, len(keys) - 1)]
        world = {}
        waiting = [(index, np.eye(4)) for index in self.file["scenes"][0]["nodes"]]
        for index, parent in waiting:
            world[index] = parent @ matrix(*(np.array(nodes[index][key], float) for key in rest))
            waiting += [(child, world[index]) for child in nodes[index].get("children", [])]
        found = []
        for index in (index for index in world if "mesh" in nodes[index]):
            for part in self.file["meshes"][nodes[index]["mesh"]]["primitives"]:
                points, moves = self.values(part["attributes"]["POSITION"]), world[index][None]
                if "skin" in nodes[index]:
                    skin = self.file["skins"][nodes[index]["skin"]]
                    unbound = self.values(skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
                    joints = np.stack([world[joint] for joint in skin["joints"]]) @ unbound
                    bones, shares = (self.values(part["attributes"][key]) for key in ("JOINTS_0", "WEIGHTS_0"))
                    moves = np.einsum("vk,vkij->vij", shares / shares.sum(1, keepdims=True), joints[bones.astype(int)])
                moved = (moves[:, :3, :3] @ points[..., None])[..., 0] + moves[:, :3, 3]
                corners = self.values(part["indices"]).astype(int) if "indices" in part else np.arange(len(points))
                found.append(moved[corners.reshape(-1, 3)])
        return np.concatenate(found)


def main() -> None:
    clip, first, last, output, *rigs = sys.argv[1:]
    codec = kinetok.load()
    tokens = codec.encode(clip, levels=LEVELS)
    frames = np.linspace(float(first) * codec.fps, float(last) * codec.fps, POSES).astype(int)
    heights = [0.4] + [1] * len(rigs)
    figure, panels = plt.subplots(
        len(heights), figsize=(10, 1.55 * sum(heights)), height_ratios=heights, layout="tight"
    )
    for place, frame in enumerate(frames):
        text = "\n".join(
            " ".join(f"{token:4}" for token in row) for row in tokens[frame // codec.stride].reshape(-1, 2)
        )
        panels[0].text(place, 0.5, text, family="monospace", size=8, ha="center", va="center")
    for index, (panel, rig) in enumerate(zip(panels[1:], rigs, strict=True)):
        with tempfile.TemporaryDirectory() as folder:
            codec.decode_file(tokens, f"{folder}/decoded.glb", rig=rig)
            character = Character(Path(folder, "decoded.glb"))
        size = max(character.triangles(frame)[..., 1].max() for frame in frames)
        for place, frame in enumerate(frames):
            faces = (
                character.triangles(frame)
                / size
                @ matrix(np.zeros(3), np.array([0, 0.3, 0, 0.954]), np.ones(3))[:3, :3]
            )
            faces[..., 0] += place - faces[..., 0].mean()
            faces = faces[np.argsort(faces[..., 2].mean(1))]
            normals = np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0])
            lit = np.abs(normals @ LIGHT) / (np.linalg.norm(normals, axis=1) + 1e-12)
            colours = (0.45 + 0.55 * lit[:, None]) * COLOURS[index % len(COLOURS)]
            panel.add_collection(PolyCollection(faces[..., :2], facecolors=colours, edgecolors=colours, linewidths=0.3))
        panel.axhline(0, color="lightgrey", zorder=0)
        panel.set(ylim=(-0.03, 1.02), aspect="equal")
    for panel in panels:
        panel.set_xlim(-0.6, POSES - 0.4)
        panel.axis("off")
    figure.savefig(output, dpi=100)


if __name__ == "__main__":
    main()
