"""Writes the files in tests/formats/fixtures, which PyTorch and NumPy must be the authors of.

Usage: python scripts/make_fixtures.py
"""

import collections
import io
import os
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import torch

FOLDER = Path(__file__).resolve().parent.parent / "tests" / "formats" / "fixtures"


class Trap:
    """Unpickling this in Python makes a folder."""

    def __reduce__(self) -> tuple[Any, ...]:
        return os.mkdir, ("made_by_a_pickle",)


def checkpoint() -> dict[str, Any]:
    base = torch.arange(12.0).reshape(3, 4)
    weight = torch.nn.Parameter(base[0].clone())
    optimizer = torch.optim.SGD([weight], lr=0.1)
    net = collections.OrderedDict(
        plain=base,
        transposed=base.t(),
        sliced=base[1:, ::2],
        expanded=base[0, :2].expand(2, 2),
        scalar=base[1, 1],
        empty=torch.zeros(0, 3),
        half=base.half(),
        bfloat=base.bfloat16(),
        double=base.double(),
        long=-base.long(),
        flags=base[0] > 1,
        parameter=weight,
    )
    values = np.arange(6).reshape(2, 3) * 100.5
    arrays = {"c": values, "fortran": np.asfortranarray(values), "big": values.astype(">f4"), "words": np.array(["a"])}
    scheduler = torch.optim.lr_scheduler.MultiStepLR(optimizer, [5])
    return {"net": net, "arrays": arrays, "scheduler": scheduler, "trap": Trap(), "note": "café", "big": 2**80}


def write_checkpoints() -> None:
    torch.save(checkpoint(), FOLDER / "zip.pth")
    torch.save(checkpoint(), FOLDER / "protocol5.pth", pickle_protocol=5)
    # What a GPU writes differs only in each storage's device tag.
    torch.serialization.register_package(0, lambda storage: "cuda:0", lambda storage, tag: None)
    torch.save(checkpoint(), FOLDER / "legacy_cuda.pth", _use_new_zipfile_serialization=False)


def write_arrays() -> None:
    values = np.arange(24).reshape(4, 2, 3)
    kinds = ["f2", "f4", "f8", "f16", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]
    with zipfile.ZipFile(FOLDER / "types.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        for kind in kinds:
            for name, array in {
                "little": values.astype("<" + kind),
                "big_fortran": np.asfortranarray(values.astype(">" + kind)),
            }.items():
                member = io.BytesIO()
                np.save(member, array)
                with archive.open(f"{kind}_{name}.npy", "w", force_zip64=True) as file:
                    file.write(member.getvalue())

    time = np.arange(8)[:, None] / 60
    for name, joints, rate, gender in [
        ("smplh", 52, "mocap_framerate", np.array(b"female")),
        ("smplx", 55, "mocap_frame_rate", np.array("neutral")),
    ]:
        arrays: dict[str, Any] = {
            "poses": np.round(0.4 * np.sin(time + np.arange(3 * joints)), 3),
            "trans": time * [1.0, 0.5, 0.0] + [0.0, 0.0, 0.9],
            "betas": np.linspace(-1, 1, 16),
            "dmpls": np.zeros((8, 8)),
            "gender": gender,
            rate: np.array(60.0),
        }
        np.savez_compressed(FOLDER / f"{name}.npz", **arrays)


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    write_checkpoints()
    write_arrays()
