#!/usr/bin/env python3
"""Record what FlashWorld's geometry.py and VideoPose3D compute, for tests/scene, tests/nn and tests/train.

usage: make_scene_golden.py REFERENCE_FOLDER VIDEOPOSE3D_CHECKOUT    (needs torch, numpy, plyfile and safetensors)
"""

import contextlib
import importlib
import io
import os
import sys
import tempfile
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from plyfile import PlyData
from safetensors.torch import save_file

TESTS = Path(__file__).resolve().parents[1] / "tests"
Tensors = dict[str, Any]


def save(name: str, tensors: Tensors) -> None:
    plain = {key: tensor.detach().float().clone().contiguous() for key, tensor in tensors.items()}
    save_file(plain, TESTS / "golden" / f"{name}.safetensors")


def unit(*shape: int) -> torch.Tensor:
    return torch.nn.functional.normalize(torch.randn(*shape, 4), dim=-1)


def gradient(result: torch.Tensor, argument: torch.Tensor) -> torch.Tensor:
    """Of a sum whose weights the tests can make again."""
    weights = torch.arange(result.numel()).cos().view(result.shape)
    return torch.autograd.grad((result * weights).sum(), argument)[0]


def quaternions(geometry: ModuleType) -> Tensors:
    loose = torch.randn(3, 4, 4, requires_grad=True)
    matrices = geometry.quaternion_to_matrix(loose)
    leaf = matrices.detach().requires_grad_()
    back = geometry.matrix_to_quaternion(leaf)
    start, end, fraction = unit(8), unit(8), torch.rand(8)
    end *= (start * end).sum(-1, keepdim=True).sign()  # the reference is right on the near side, with an even spin
    return {
        "quaternions": loose,
        "matrices": matrices,
        "matrices_gradient": gradient(matrices, loose),
        "standard": back,
        "standard_gradient": gradient(back, leaf),
        "from": start,
        "to": end,
        "fraction": fraction,
        "slerp": geometry.quaternion_slerp(start, end, fraction),
        "slerp_spin2": geometry.quaternion_slerp(start, end, fraction, spin=2),
    }


def cameras(geometry: ModuleType) -> Tensors:
    paths = torch.cat([unit(2, 5), 2 * torch.randn(2, 5, 3), 0.4 + 0.3 * torch.rand(2, 5, 4)], -1)
    normalized, reference, extent = geometry.normalize_cameras(paths, return_meta=True)
    offset = 0.1 * torch.randn(2, 5, 3, 4, 2)
    origins, directions = geometry.create_rays(paths, 3, 4, offset)
    leaf = paths.clone().requires_grad_()
    maps = geometry.create_raymaps(leaf, 3, 4)
    times = torch.tensor([0.0, 0.3, 0.5, 1.0, 0.9])
    record = {
        "cameras": paths,
        "normalized": normalized,
        "reference": reference,
        "extent": extent,
        "normalized_by_2": geometry.normalize_cameras(paths, n_frame=2),
        "normalized_swapped": geometry.normalize_cameras(paths.flip(0), ref_w2c=reference, T_norm=extent),
        "uv_offset": offset,
        "origins": origins,
        "directions": directions,
        "ray_maps": maps,
        "ray_maps_gradient": gradient(maps, leaf),
        "times": times,
        "sampled": torch.stack([geometry.sample_from_dense_cameras(path, times) for path in paths]),
    }
    torch.manual_seed(5)
    return record | {"sampled_seed5": geometry.sample_from_dense_cameras(paths[0], times[:3], [0.1, 0.2, 0, 0])}


def splats(geometry: ModuleType) -> Tensors:
    gaussians = torch.randn(6, 23)
    gaussians[:, 3] = torch.tensor([0.9, 0.1, 0.7, 0.5, 0.99, 0.69])
    gaussians[:, 4:7] = (gaussians[:, 4:7] * 3 - 6).exp()
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        geometry.export_ply_for_gaussians(f"{folder}/a.ply", gaussians, 0.7, torch.tensor(2.5))
        rows = PlyData.read(f"{folder}/a.ply")["vertex"].data.tolist()
    return {"gaussians": gaussians, "ply_rows": torch.tensor(rows)}


def layers(geometry: ModuleType) -> Tensors:
    values = 3 * torch.randn(3, 2, 5)
    norm = geometry.EMANorm(0.9)
    outputs = [norm(values[0]), norm(values[1]), norm.eval()(values[2])]
    times = torch.tensor([0.0, 0.013, 0.5, 1.0])
    weighted = geometry.TimestepEmbedding(8, max_period=100, time_factor=10.0)
    torch.nn.init.normal_(weighted.weight)
    return {
        "values": values,
        "normed": torch.stack(outputs),
        "magnitude_ema": norm.magnitude_ema,
        "times": times,
        "embedding7": geometry.TimestepEmbedding(7, zero_weight=False)(times),
        "weight": weighted.weight,
        "weighted": weighted(times),
    }


def lifter(model: ModuleType, loss: ModuleType) -> Tensors:
    shape = {"num_joints_in": 4, "in_features": 2, "num_joints_out": 5, "filter_widths": [3, 5, 3], "channels": 6}
    network = model.TemporalModel(**shape)
    for name, tensor in network.state_dict().items():
        if "_bn" in name and tensor.is_floating_point():
            tensor.add_(0.5 * torch.rand_like(tensor))
    weights = network.state_dict()
    checkpoint = {"epoch": 80, "random_state": np.random.RandomState(0), "model_pos": weights, "model_traj": None}
    torch.save(checkpoint, TESTS / "tasks" / "lift" / "fixtures" / "epoch_80.bin")

    keypoints = torch.randn(3, 50, 4, 2)
    record = {f"weights.{name}": tensor for name, tensor in weights.items()} | {"keypoints": keypoints}
    for name, causal in (("centred", False), ("causal", True)):
        whole = model.TemporalModel(**shape, causal=causal).eval()
        strided = model.TemporalModelOptimized1f(**shape, causal=causal, dropout=0)
        whole.load_state_dict(weights)
        strided.load_state_dict(weights)
        poses = strided(keypoints[:, :45].contiguous())
        record[name] = whole(keypoints)
        record[f"{name}_training"] = poses
        record[f"{name}_gradient"] = gradient(poses, strided.expand_conv.weight)
        record[f"{name}_variance"] = strided.layers_bn[0].running_var

    lifted, truth = torch.randn(2, 9, 5, 3)
    arrays = lifted.numpy(), truth.numpy()
    errors = [loss.mpjpe(lifted, truth), loss.p_mpjpe(*arrays), loss.mean_velocity_error(*arrays)]
    return record | {"lifted": lifted, "truth": truth, "errors": torch.tensor([float(error) for error in errors])}


def pickled_data_set() -> None:
    """Two cameras in world space, and one 2D frame too many, as in Human3.6M. Every value counts up from 0."""

    def counting(*shape: int) -> NDArray[np.float32]:
        return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)

    subjects = ("S1", "S9")
    flat: Any = {name: {"Walk 1": [counting(7, 4, 2), counting(6, 4, 2) + 100]} for name in subjects}
    deep: Any = {name: {"Walk 1": counting(6, 6, 3).astype(np.float64) / 10} for name in subjects}
    metadata: Any = {
        "layout_name": "h36m",
        "keypoints_symmetry": [[1], [2]],
        "video_metadata": {"S1": {"w": np.int64(200), "h": 100}},
    }
    np.savez_compressed(
        TESTS / "tasks" / "lift" / "fixtures" / "data_2d_made_gt.npz", positions_2d=flat, metadata=metadata
    )
    np.savez_compressed(TESTS / "tasks" / "lift" / "fixtures" / "data_3d_made.npz", positions_3d=deep)


def main() -> None:
    sys.dont_write_bytecode = True
    sys.path[:0] = sys.argv[1:3]
    os.environ["TORCHDYNAMO_DISABLE"] = "1"
    torch.manual_seed(0)
    (TESTS / "tasks" / "lift" / "fixtures").mkdir(parents=True, exist_ok=True)
    geometry = importlib.import_module("geometry")
    save("geometry", quaternions(geometry) | cameras(geometry) | splats(geometry))
    save("layers", layers(geometry))
    save("lifter", lifter(importlib.import_module("common.model"), importlib.import_module("common.loss")))
    pickled_data_set()


if __name__ == "__main__":
    main()
