#!/usr/bin/env python3
"""Write tests/tasks/mask/fixtures from made-up masks, with the programs that kinetok must agree with.

usage: make_fixtures.py REFERENCE_FOLDER

The folder holds big_vision's segmentation.py. Needs TensorFlow, pycocotools and Pillow.
"""

import importlib
import json
import struct
import sys
import zlib
from pathlib import Path
from typing import Any

np: Any = importlib.import_module("numpy")
tf: Any = importlib.import_module("tensorflow")
coco: Any = importlib.import_module("pycocotools.mask")
pillow: Any = importlib.import_module("PIL.Image")

OUT = Path(__file__).parent / "fixtures"
RANDOM = np.random.default_rng(0)


def make_model() -> dict[str, Any]:
    """Random weights, with another width in every layer."""
    shapes = {"encoder.10": (6, 7, 1), "decoder.0": (8, 6, 1), "decoder.12": (1, 3, 1)}
    shapes |= {f"encoder.{2 * i}": (o, n, 4) for i, (n, o) in enumerate([(1, 3), (3, 4), (4, 5), (5, 7)])}
    transposed = {f"decoder.{4 + 2 * i}": (n, o, 4) for i, (n, o) in enumerate([(8, 6), (6, 5), (5, 4), (4, 3)])}
    for block, width, inner in [("encoder.8", 7, 4), ("encoder.9", 7, 4), ("decoder.2", 8, 3), ("decoder.3", 8, 3)]:
        shapes |= {f"{block}.net.0": (inner, width, 3), f"{block}.net.2": (inner, inner, 3)}
        shapes |= {f"{block}.net.4": (width, inner, 1)}
    model = {"_vq_vae._embedding": RANDOM.normal(size=(128, 6))}
    for name, (a, b, kernel) in (shapes | transposed).items():
        terms = 4 * a if name in transposed else b * kernel**2
        model[f"{name}.weight"] = RANDOM.normal(size=(a, b, kernel, kernel)) * (2 / terms) ** 0.5
        model[f"{name}.bias"] = RANDOM.normal(size=b if name in transposed else a) / 10
    return {name: array.astype(np.float32) for name, array in model.items()}


def decode(model: dict[str, Any], codes: Any) -> Any:
    def layer(x: Any, name: str, up: bool = False) -> Any:
        kernel = model[f"decoder.{name}.weight"].transpose(2, 3, 1, 0)
        bias = model[f"decoder.{name}.bias"]
        if not up:
            return tf.nn.conv2d(x, kernel, 1, "SAME") + bias
        return tf.nn.conv2d_transpose(x, kernel, [1, 2 * x.shape[1], 2 * x.shape[2], len(bias)], 2, "SAME") + bias

    x = tf.nn.relu(layer(model["_vq_vae._embedding"][codes].reshape(1, 4, 4, -1), "0"))
    for block in "23":
        x += layer(tf.nn.relu(layer(tf.nn.relu(layer(x, f"{block}.net.0")), f"{block}.net.2")), f"{block}.net.4")
    for name in ("4", "6", "8", "10"):
        x = tf.nn.relu(layer(x, name, up=True))
    return layer(x, "12").numpy()[0, :, :, 0]


def make_annotations(reference: Any) -> None:
    """Polygons that cross themselves and leave the image, with their pixels and their tokens."""
    encode = reference.get_refcoco_mask2str(str(OUT / "model.npz"))
    images = [
        {"id": i, "file_name": f"{i}.jpg", "height": h, "width": w} for i, (h, w) in enumerate([(32, 16), (128, 256)])
    ]
    annotations = []
    for i in range(16):
        size: Any = (images[i % 2]["height"], images[i % 2]["width"])
        corners = [RANDOM.uniform(-0.2, 1.2, (3 + i % 5, 2)) * size[::-1] for _ in range(1 + i % 3)]
        polygons = [points.round(i % 3).ravel().tolist() for points in corners]
        rle = coco.merge(coco.frPyObjects(polygons, *size))
        x, y = (RANDOM.integers(0, 8, 2) / 2).tolist()  # halves round to even
        box = [y / size[0], x / size[1], 1 - x / size[0], 1 - y / size[1]]
        pixels = np.repeat(coco.decode(rle)[:, :, None] * 255, 3, axis=2)
        record = encode(
            {"objects/mask": tf.constant(pixels), "objects/refs/sentence": "", "objects/bbox": tf.constant(box)}
        )
        annotations.append(
            {
                "id": i,
                "image_id": i % 2,
                "category_id": 1,
                "bbox": [x, y, size[1] - y - x, size[0] - x - y],
                "segmentation": polygons,
                "expected_rle": rle["counts"].decode(),
                "expected_suffix": record["suffix"].numpy().decode(),
            }
        )
    file = {"images": images, "categories": [{"id": 1, "name": "shard"}], "annotations": annotations}
    (OUT / "polygons.json").write_text(json.dumps(file) + "\n")


def interlaced_png(grey: Any) -> bytes:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    passes = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]
    rows = b"".join(b"\0" + row.tobytes() for y, x, dy, dx in passes for row in grey[y::dy, x::dx])
    header = b"IHDR" + struct.pack(">IIBBBBB", grey.shape[1], grey.shape[0], 8, 0, 0, 0, 1)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + zlib.compress(rows)) + chunk(b"IEND")


def make_pngs() -> None:
    """One shape, stored in every way: the pixels of 19 x 13 with 2 <= y < 11 and 3 <= x <= y + 4."""
    y, x = np.mgrid[:13, :19]
    ones = ((y >= 2) & (y < 11) & (x >= 3) & (x <= y + 4)).astype(np.uint8)
    grey, opaque = ones * 255, np.full_like(ones, 255)
    noise = RANDOM.integers(0, 256, (13, 19, 3), dtype=np.uint8)
    arrays = {
        "1_bit": ones > 0,
        "grey_0_1": ones,
        "grey": grey,
        "16_bit": ones.astype(np.uint16) * 256,
        "rgb": np.dstack([grey] * 3),
        "blue": np.dstack([0 * grey, 0 * grey, grey]),
        "opaque_alpha": np.dstack([grey] * 3 + [opaque]),
        "black_on_clear": np.dstack([0 * grey, grey]),
        "translucent": np.dstack([opaque, 0 * grey, 0 * grey, ones * 100]),
        "cut_out_photo": np.dstack([noise, grey]),
    }
    folder = OUT / "png"
    folder.mkdir(exist_ok=True)
    for name, array in arrays.items():
        pillow.fromarray(array).save(folder / f"{name}.png")
    palettes: list[tuple[str, Any, list[int], dict[str, int]]] = [
        ("palette", ones, [0, 0, 0, 128, 0, 0], {}),
        ("palette_white_first", 1 - ones, [255, 255, 255, 0, 0, 0], {}),
        ("palette_clear_last", 1 - ones, [9, 99, 9, 0, 0, 0], {"transparency": 1}),
    ]
    for name, indices, colours, options in palettes:
        image = pillow.fromarray(indices)
        image.putpalette(colours)
        image.save(folder / f"{name}.png", **options)
    (folder / "interlaced.png").write_bytes(interlaced_png(grey))


def main() -> None:
    sys.dont_write_bytecode = True
    sys.path.insert(0, sys.argv[1])
    OUT.mkdir(exist_ok=True)
    model = make_model()
    model["decoder.12.bias"] -= np.median(decode(model, np.arange(16)))  # so that some pixels are set and some are not
    np.savez_compressed(OUT / "model.npz", **model)
    make_annotations(importlib.import_module("segmentation"))
    make_pngs()
    codes = RANDOM.integers(0, 128, 16)
    image = RANDOM.integers(0, 256, (29, 7)).astype(np.uint8)
    resized = tf.image.resize(image[:, :, None], [9, 17], method="bilinear", antialias=True).numpy()[:, :, 0]
    np.savez_compressed(OUT / "expected.npz", codes=codes, scores=decode(model, codes), image=image, resized=resized)


if __name__ == "__main__":
    main()
