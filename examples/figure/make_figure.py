#!/usr/bin/env python3
"""Write a figure of capsules as GLB: a character to try `--rig` on. It rests in a T, with Mixamo's joint names."""

import argparse
import json
import struct
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
AROUND, ALONG = 16, 12  # a capsule's vertices


class Bone(NamedTuple):
    name: str
    parent: str | None
    head: tuple[float, float, float]  # metres, y up, facing +z
    tail: tuple[float, float, float]
    radius: float


def bones() -> list[Bone]:
    found = [
        Bone("Hips", None, (0, 0.95, 0), (0, 1.05, 0), 0.12),
        Bone("Spine", "Hips", (0, 1.05, 0), (0, 1.22, 0), 0.11),
        Bone("Spine1", "Spine", (0, 1.22, 0), (0, 1.36, 0), 0.13),
        Bone("Neck", "Spine1", (0, 1.46, 0), (0, 1.56, 0), 0.045),
        Bone("Head", "Neck", (0, 1.58, 0), (0, 1.66, 0.01), 0.095),
    ]
    for side, x in (("Left", 1), ("Right", -1)):
        found += [
            Bone(f"{side}Arm", "Spine1", (0.17 * x, 1.4, 0), (0.45 * x, 1.4, 0), 0.048),
            Bone(f"{side}ForeArm", f"{side}Arm", (0.45 * x, 1.4, 0), (0.7 * x, 1.4, 0), 0.038),
            Bone(f"{side}Hand", f"{side}ForeArm", (0.7 * x, 1.4, 0), (0.8 * x, 1.4, 0), 0.033),
            Bone(f"{side}UpLeg", "Hips", (0.09 * x, 0.9, 0), (0.09 * x, 0.5, 0), 0.07),
            Bone(f"{side}Leg", f"{side}UpLeg", (0.09 * x, 0.5, 0), (0.09 * x, 0.09, 0), 0.052),
            Bone(f"{side}Foot", f"{side}Leg", (0.09 * x, 0.09, 0), (0.09 * x, 0.04, 0.12), 0.04),
            Bone(f"{side}ToeBase", f"{side}Foot", (0.09 * x, 0.04, 0.12), (0.09 * x, 0.04, 0.17), 0.036),
        ]
    return found


def capsule(bone: Bone) -> tuple[Floats, Floats]:
    """Positions and normals of ALONG rings: a sphere whose halves are moved to the bone's ends."""
    axis = np.subtract(bone.tail, bone.head) / np.linalg.norm(np.subtract(bone.tail, bone.head))
    across = np.cross(axis, np.eye(3)[np.abs(axis).argmin()])
    across /= np.linalg.norm(across)
    turn = np.linspace(0, 2 * np.pi, AROUND, endpoint=False)[:, None]
    ring = np.cos(turn) * across + np.sin(turn) * np.cross(axis, across)
    rise = np.linspace(-np.pi / 2, np.pi / 2, ALONG)[:, None, None]
    normals = np.cos(rise) * ring + np.sin(rise) * axis
    return (np.where(rise < 0, bone.head, bone.tail) + bone.radius * normals).reshape(-1, 3), normals.reshape(-1, 3)


def triangles(capsules: int) -> NDArray[np.uint16]:
    corner = np.arange(capsules * ALONG * AROUND).reshape(capsules, ALONG, AROUND)
    beside = np.roll(corner, -1, 2)
    a, b, c, d = corner[:, :-1], beside[:, :-1], beside[:, 1:], corner[:, 1:]
    return np.stack([a, b, c, a, c, d], -1).astype(np.uint16).reshape(-1, 1)


def glb(rig: list[Bone]) -> bytes:
    binary = bytearray()
    views: list[dict[str, Any]] = []
    accessors: list[dict[str, Any]] = []

    def accessor(values: NDArray[Any]) -> int:
        values = values if values.dtype == np.uint16 else values.astype(np.float32)
        views.append({"buffer": 0, "byteOffset": len(binary), "byteLength": values.nbytes})
        binary.extend(values.tobytes() + bytes(-values.nbytes % 4))
        accessors.append(
            {
                "bufferView": len(views) - 1,
                "componentType": 5123 if values.dtype == np.uint16 else 5126,
                "type": {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}[values.shape[1]],
                "count": len(values),
                "min": values.min(0).tolist(),
                "max": values.max(0).tolist(),
            }
        )
        return len(accessors) - 1

    heads = {bone.name: np.array(bone.head, float) for bone in rig}
    nodes: list[dict[str, Any]] = []
    for bone in rig:
        offset = heads[bone.name] - (heads[bone.parent] if bone.parent else 0)
        nodes.append({"name": bone.name, "translation": offset.tolist()})
        if children := [index for index, other in enumerate(rig) if other.parent == bone.name]:
            nodes[-1]["children"] = children
    unbind = np.tile(np.eye(4), (len(rig), 1, 1))
    unbind[:, 3, :3] = [-heads[bone.name] for bone in rig]  # glTF stores matrices by column

    positions, normals = (np.concatenate(part) for part in zip(*map(capsule, rig), strict=True))
    first = np.array([1, 0, 0, 0])
    attributes = {
        "POSITION": accessor(positions),
        "NORMAL": accessor(normals),
        "JOINTS_0": accessor((np.arange(len(rig)).repeat(ALONG * AROUND)[:, None] * first).astype(np.uint16)),
        "WEIGHTS_0": accessor(np.tile(first, (len(positions), 1))),
    }
    document = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0, len(rig)]}],
        "nodes": [*nodes, {"name": "Figure", "mesh": 0, "skin": 0}],
        "skins": [{"joints": list(range(len(rig))), "inverseBindMatrices": accessor(unbind.reshape(-1, 16))}],
        "meshes": [
            {"primitives": [{"attributes": attributes, "indices": accessor(triangles(len(rig))), "material": 0}]}
        ],
        "materials": [{"pbrMetallicRoughness": {"baseColorFactor": [0.9, 0.45, 0.15, 1], "metallicFactor": 0}}],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"byteLength": len(binary)}],
    }
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(binary), b"BIN\0") + binary
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the .glb file to write")
    parser.parse_args().output.write_bytes(glb(bones()))
