#!/usr/bin/env python3
"""Write tiny checkpoints, models and .ktk files of the current format version, and record what they give.

usage: make_released.py KINETOK NEW_FOLDER

Run it once for each new format version, into tests/released/vN. Folders of earlier versions never change.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

FRAMES = 40
SHORT = "--total_iter 20 --warm_up_iter 0 --batch_size 8 --threads 1"
SMALL = "--output_emb_width 8 --depth 3 --code_dim 16 --max_seq_length 8"
STRIDED = f"{SMALL} --stride 4 --hidden_width 8 --decoder_blocks 1 --code_width 4 --fit_windows 256"
# A folder, its clip, and its training flags. Between them they use each operation and search.
CODECS = [
    ("skeleton", "clip.bvh", f"--config motion {STRIDED} --unit_mm 10"),
    (
        "lapped",
        "clip.bvh",
        f"--config motion_lm {SMALL} --hidden_width 8 --step_width 8 --fit_windows 256 --unit_mm 10",
    ),
    ("array", "clip.npy", f"--config temporal_vertex {SMALL}"),
    ("points", "clip.npy", f"--config motion {STRIDED} --quantizer cosine --encoder_blocks 1"),
    ("amass", "clip.npz", f"--config motion {STRIDED} --quantizer dot --groups 2"),
    ("mesh", "clip", f"--config mesh {STRIDED} --quantizer fsq --fsq_levels 3,3,4"),
    ("momask", "clip.npy", f"--config momask {SMALL} --width 8 --blocks 2"),
    ("actions", "clip.npy", f"--config actions {SMALL} --stride 4 --code_width 4 --fit_windows 256 --angles 1"),
]
MASK = "--config mask --mask_encoder 2,2,4,4 --mask_decoder 4,4,2,2,2 --mask_block_width 4 --output_emb_width 4"
LIFT = "--config lift --output_emb_width 8 --filter_widths 3,3 --flip false --val_root clip.npz"


def waves(channels: int, frames: int = FRAMES) -> NDArray[np.float32]:
    rate, phase = np.random.default_rng(channels).uniform(0.05, 0.3, (2, channels))
    return np.asarray(np.sin(np.arange(frames)[:, None] * rate + 20 * phase), np.float32)


def bvh_text() -> str:
    turns = "Zrotation Xrotation Yrotation"

    def limb(name: str, x: int, y: int) -> str:
        end = f"End Site\n{{\nOFFSET 0 {y} 0\n}}\n"
        lower = f"JOINT {name}Lower\n{{\nOFFSET 0 {y} 0\nCHANNELS 3 {turns}\n{end}}}\n"
        return f"JOINT {name}Upper\n{{\nOFFSET {x} 0 0\nCHANNELS 3 {turns}\n{lower}}}\n"

    limbs = limb("Left", 10, -45) + limb("Right", -10, -45) + limb("Spine", 0, 40)
    poses = 15 * waves(24)
    poses[:, 1] = 90 + poses[:, 1] / 10
    poses[:, 2] += 3 * np.arange(FRAMES)
    rows = "".join(" ".join(f"{value:.2f}" for value in pose) + "\n" for pose in poses)
    root = f"ROOT Hips\n{{\nOFFSET 0 0 0\nCHANNELS 6 Xposition Yposition Zposition {turns}\n{limbs}}}\n"
    return f"HIERARCHY\n{root}MOTION\nFrames: {FRAMES}\nFrame Time: 0.0333333\n{rows}"


def write_inputs(root: Path) -> None:
    for name in ("skeleton", "lapped"):
        (root / name / "clip.bvh").write_text(bvh_text())
    np.save(root / "array/clip.npy", waves(6))
    np.save(root / "momask/clip.npy", waves(6))
    np.save(root / "actions/clip.npy", np.column_stack([waves(3) * [1, 3, 50], waves(1) > 0]).astype(np.float32))
    np.save(root / "points/clip.npy", waves(9).reshape(-1, 3, 3))
    poses = np.pad(waves(12) / 3, ((0, 0), (0, 60)))
    np.savez_compressed(root / "amass/clip.npz", poses=poses, trans=waves(3) / 5 + [0, 0, 1], mocap_framerate=30.0)
    (root / "mesh/clip").mkdir()
    for index, frame in enumerate(waves(12, 12).reshape(-1, 4, 3) / 4 + np.eye(4, 3)):
        vertices = "".join(f"v {x:.3f} {y:.3f} {z:.3f}\n" for x, y, z in frame)
        (root / f"mesh/clip/{index}.obj").write_text(vertices + "f 1 2 3\nf 1 2 4\n")

    points = waves(12).reshape(-1, 4, 3) / 2 + [0, 0, 5]
    pixels = 500 + 1000 * points[..., :2] / points[..., 2:]
    np.savez(root / "lift/clip.npz", positions_2d=pixels, positions_3d=points, image_size=[1000, 1000])

    outlines = np.round(32 + (18 + 10 * waves(6, 12))[..., None] * [[np.cos(a), np.sin(a)] for a in range(6)])
    coco = {
        "images": [{"id": i, "file_name": f"{i}.png", "width": 64, "height": 64} for i in range(12)],
        "categories": [{"id": 1, "name": "shape"}],
        "annotations": [
            {"id": i, "image_id": i, "category_id": 1, "segmentation": [outline.ravel().tolist()]}
            for i, outline in enumerate(outlines)
        ],
    }
    (root / "mask/clip.json").write_text(json.dumps(coco) + "\n")


def main() -> None:
    kinetok, root = Path(sys.argv[1]).resolve(), Path(sys.argv[2])
    root.mkdir(parents=True)
    for name in [*(name for name, _, _ in CODECS), "mask", "lift"]:
        (root / name).mkdir()
    write_inputs(root)

    def run(name: str, command: str) -> None:
        subprocess.run([kinetok, *command.split()], cwd=root / name, check=True)

    def train(name: str, clip: str, flags: str) -> None:
        run(name, f"train {flags} {SHORT} --data_root {clip} --out_dir run")
        (root / name / "run/net_last.safetensors").rename(root / name / "net_last.safetensors")
        config = json.loads((root / name / "run/args.json").read_text())
        paths = {"data_root": clip, "val_root": config["val_root"] and clip, "out_dir": "."}
        (root / name / "args.json").write_text(json.dumps(config | paths) + "\n")
        shutil.rmtree(root / name / "run")

    for name, clip, flags in CODECS:
        train(name, clip, flags)
        run(name, "export net_last.safetensors -o model.safetensors")
        run(name, f"encode -m model.safetensors {clip} -o tokens.npy")
        files = {"plain": "", "bounded": "--max_error 2" if clip == "clip.bvh" else "--max_error 0.01"}
        if name == "amass":  # a bound needs a skeleton
            del files["bounded"]
        for file, bound in files.items():
            run(name, f"encode -m model.safetensors {clip} -o {file}.ktk {bound}")
            run(name, f"decode -m model.safetensors {file}.ktk -o {file}.npy")

    # The same clip under other names needs the section for a clip's own form.
    (root / "skeleton/prefixed.bvh").write_text(bvh_text().replace("JOINT ", "JOINT rig:"))
    run("skeleton", "encode -m model.safetensors prefixed.bvh -o form.ktk")
    run("skeleton", "decode -m model.safetensors form.ktk -o form.npy")
    (root / "skeleton/prefixed.bvh").unlink()
    np.save(root / "array/long.npy", waves(6, 8200) / 100)
    run("array", "encode -m model.safetensors long.npy -o pieces.ktk --max_error 0.01")
    run("array", f"decode -m model.safetensors pieces.ktk -o pieces.npy --frames {FRAMES}")
    (root / "array/long.npy").unlink()

    train("lift", "clip.npz", LIFT)
    run("lift", "export net_last.safetensors -o model.safetensors")
    run("lift", "lift -m model.safetensors clip.npz -o poses.npy")
    train("mask", "clip.json", MASK)
    run("mask", "export net_last.safetensors -o model.npz")
    run("mask", "mask encode -m model.npz clip.json -o strings.jsonl")


if __name__ == "__main__":
    main()
