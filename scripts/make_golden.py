#!/usr/bin/env python3
"""Record what the PyTorch reference computes, for the tests in tests/nn and tests/data.

usage: make_golden.py REFERENCE_FOLDER    (needs torch, numpy, einops and safetensors)
"""

import contextlib
import importlib
import io
import sys
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_file

GOLDEN = Path(__file__).resolve().parents[1] / "tests" / "golden"
Tensors = dict[str, Any]


def prefixed(prefix: str, tensors: Tensors) -> Tensors:
    return {prefix + name: tensor.detach().float().clone().contiguous() for name, tensor in tensors.items()}


def with_live_codebooks(model: torch.nn.Module, spread: float) -> torch.nn.Module:
    """Initialised, with expiry off: the state in which the reference's training step is right."""
    module: Any
    for module in model.modules():
        if hasattr(module, "embed_avg"):
            module.threshold_ema_dead_code = 0
            module.inited.fill_(1)
            module.embed.normal_(0, spread)
            module.cluster_size.uniform_(1, 5)
            module.embed_avg.copy_(module.embed * module.cluster_size[:, None])
    return model


def gradients(model: torch.nn.Module) -> Tensors:
    return {name: parameter.grad for name, parameter in model.named_parameters() if parameter.grad is not None}


def codec(vqvae: ModuleType) -> Tensors:
    model: Any = with_live_codebooks(vqvae.TemporalVertexCodec(6, 8, 16, 3), 0.3)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter *= 2
    frames = torch.randn(3, 12, 6)
    record = prefixed("before.", model.state_dict())
    tokens = model.encode(frames)
    record |= prefixed("", {"frames": frames, "tokens": tokens, "decoded": model.decode(tokens)})
    record |= prefixed("", {"vertex_tokens": model.encode(frames.view(3, 12, 2, 3))})

    optimizer = torch.optim.AdamW(model.parameters(), 1e-2, betas=(0.9, 0.99), weight_decay=0.1)
    output, commitment, perplexity = model(frames)
    (torch.nn.functional.smooth_l1_loss(output, frames) + 0.02 * commitment).backward()
    record |= prefixed("", {"output": output, "commitment": commitment, "last_perplexity": perplexity})
    record |= prefixed("gradient.", gradients(model))
    optimizer.step()
    return record | prefixed("after.", model.state_dict())


def projected_quantizer(vqvae: ModuleType) -> Tensors:
    model = vqvae.ResidualVectorQuantization(
        num_quantizers=2, dim=6, codebook_size=8, codebook_dim=3, commitment_weight=0.5
    )
    record = prefixed("before.", with_live_codebooks(model, 0.5).state_dict())
    vectors = torch.randn(20, 6, requires_grad=True)
    values, ids, loss = model(vectors, 1, 20, None)
    (values.square().mean() + loss).backward()
    record |= prefixed("", {"vectors": vectors, "values": values, "ids": ids, "loss": loss})
    record |= prefixed("", {"vectors_gradient": vectors.grad})
    return record | prefixed("gradient.", gradients(model)) | prefixed("after.", model.state_dict())


def generators(module: ModuleType) -> Tensors:
    random = np.random.RandomState(0)
    lengths = (7, 2, 9, 4)
    inputs = [random.randn(length, 4, 2).astype(np.float32) for length in lengths]
    targets = [random.randn(length, 3, 3).astype(np.float32) for length in lengths]
    cameras = [random.randn(9).astype(np.float32) for _ in lengths]
    arrays: Tensors = {}
    for name, stream in (("inputs", inputs), ("targets", targets), ("cameras", cameras)):
        arrays |= {f"clip.{index}.{name}": clip for index, clip in enumerate(stream)}

    def keep(case: str, batches: Iterable[tuple[Any, ...]]) -> None:
        for index, batch in enumerate(batches):
            if len(batch[2]) > 0:  # the reference goes on with empty batches
                names = (f"{case}.{index}.{name}" for name in ("cameras", "targets", "inputs"))
                arrays.update(
                    (name, array.copy()) for name, array in zip(names, batch, strict=True) if array is not None
                )

    def ranks(rank: int, count: int, drop_last: bool = False) -> SimpleNamespace:
        return SimpleNamespace(rank=rank, num_gpus=count, sampler=True, drop_last=drop_last)

    flips = {"augment": True, "kps_left": [0, 1], "kps_right": [3, 2], "joints_left": [1], "joints_right": [2]}
    keep("plain", module.ChunkedGenerator(ranks(0, 1), 4, None, None, inputs, 3, shuffle=False).next_epoch())
    keep("dropped", module.ChunkedGenerator(ranks(0, 1, True), 4, None, targets, inputs, 3).next_epoch())
    for rank in range(2):
        chunked = module.ChunkedGenerator(ranks(rank, 2), 4, cameras, targets, inputs, 3, 2, 1, random_seed=7, **flips)
        chunked.set_epoch(3)
        keep(f"rank{rank}", chunked.next_epoch())
        whole = module.UnchunkedGenerator(ranks(rank, 2), cameras, targets, inputs, 2, 1, **flips)
        keep(f"whole{rank}", whole.next_epoch())
    return prefixed("", {name: torch.from_numpy(array) for name, array in arrays.items()})


def quantizers(module: ModuleType) -> Tensors:
    made = {"dot": module.VQuantizer(20, 6), "lfq": module.LFQuantizer(64, 6), "fsq": module.FSQuantizer()}
    record = {"weight": made["dot"].embedding.weight}
    for layout, shape in {"image": (2, 6, 3, 4), "video": (2, 6, 2, 3, 4)}.items():
        record[layout] = 1.5 * torch.randn(shape)
        for name, quantizer in made.items():
            ids = quantizer.quantize(record[layout])
            record |= {f"{name}.{layout}.ids": ids, f"{name}.{layout}.codes": quantizer.dequantize(ids)}
    return prefixed("", record)


def main() -> None:
    sys.dont_write_bytecode = True
    sys.path.insert(0, sys.argv[1])
    torch.manual_seed(0)
    GOLDEN.mkdir(exist_ok=True)
    vqvae = importlib.import_module("vqvae")
    save_file(codec(vqvae), GOLDEN / "temporal_vertex.safetensors")
    save_file(projected_quantizer(vqvae), GOLDEN / "projected_quantizer.safetensors")
    with contextlib.redirect_stdout(io.StringIO()):
        save_file(generators(importlib.import_module("generators")), GOLDEN / "generators.safetensors")
    torch.manual_seed(0)
    save_file(quantizers(importlib.import_module("quantizers")), GOLDEN / "quantizers.safetensors")


if __name__ == "__main__":
    main()
