#!/usr/bin/env python3
"""Encode a COCO file with kinetok and with big_vision's op, compare the strings, and print the times in seconds.

usage: compare_speed.py KINETOK REFERENCE_FOLDER COCO.json [MODEL.npz]

Without a model it uses random weights at PaliGemma's widths. Needs TensorFlow and pycocotools.
"""

import importlib
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

np: Any = importlib.import_module("numpy")
coco: Any = importlib.import_module("pycocotools.mask")


def write_random_encoder(path: Path) -> None:
    random = np.random.default_rng(0)
    shapes = {f"{2 * i}": (16 << i, 8 << i if i else 1, 4, 4) for i in range(4)} | {"10": (512, 128, 1, 1)}
    shapes |= {f"{block}.net.{i}": (128, 128, k, k) for block in (8, 9) for i, k in ((0, 3), (2, 3), (4, 1))}
    arrays = {"_vq_vae._embedding": random.normal(size=(128, 512))}
    for name, shape in shapes.items():
        arrays[f"encoder.{name}.weight"] = random.normal(size=shape) * (2 / np.prod(shape[1:])) ** 0.5
        arrays[f"encoder.{name}.bias"] = random.normal(size=shape[0]) / 10
    np.savez(path, **{name: array.astype(np.float32) for name, array in arrays.items()})


def read_examples(tf: Any, path: str) -> list[dict[str, Any]]:
    file = json.loads(Path(path).read_text())
    sizes = {image["id"]: (image["height"], image["width"]) for image in file["images"]}
    examples = []
    for annotation in file["annotations"]:
        height, width = sizes[annotation["image_id"]]
        rle = annotation["segmentation"]
        if isinstance(rle, list) or isinstance(rle["counts"], list):
            rle = coco.frPyObjects(rle, height, width)
        pixels = coco.decode(coco.merge(rle) if isinstance(rle, list) else rle) * 255
        x, y, w, h = annotation["bbox"]
        box = np.clip([y / height, x / width, (y + h) / height, (x + w) / width], 0, 1)
        examples.append(
            {
                "objects/mask": tf.constant(np.dstack([pixels] * 3)),
                "objects/bbox": tf.constant(box, tf.float32),
                "objects/refs/sentence": tf.constant(""),
            }
        )
    return examples


def timed(name: str, work: Callable[[], Any], repeats: int = 3) -> Any:
    """Print the best of some runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    print(f"{min(times):7.3f}  {name}", flush=True)
    return result


def compare(kinetok: str, reference: str, annotations: str, model: str) -> None:
    command = [kinetok, "mask", "encode", "-m", model, annotations]
    lines = timed("kinetok, the whole command", lambda: subprocess.check_output(command, text=True))
    timed("  of which start-up", lambda: subprocess.check_output([kinetok, "mask", "--help"]))

    sys.dont_write_bytecode = True
    sys.path.insert(0, reference)
    op = timed("reference: imports", lambda: importlib.import_module("segmentation"), 1).get_refcoco_mask2str(model)
    tf = importlib.import_module("tensorflow")
    examples = timed("reference: reading and rasterising", lambda: read_examples(tf, annotations), 1)
    strings = timed("reference: the op alone", lambda: [op(dict(e))["suffix"].numpy().decode() for e in examples], 2)
    specs = {key: tf.TensorSpec([None] * len(value.shape), value.dtype) for key, value in examples[0].items()}
    graph = tf.function(lambda example: op(dict(example))["suffix"]).get_concrete_function(specs)
    timed("reference: the op alone, as a traced graph", lambda: [graph(e).numpy() for e in examples])
    same = sum(json.loads(line)["suffix"] == text for line, text in zip(lines.splitlines(), strings, strict=True))
    print(f"{same} of {len(strings)} strings are the same")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        model = Path(sys.argv[4]) if len(sys.argv) > 4 else Path(folder) / "random.npz"
        if len(sys.argv) <= 4:
            write_random_encoder(model)
        compare(sys.argv[1], sys.argv[2], sys.argv[3], str(model))


if __name__ == "__main__":
    main()
