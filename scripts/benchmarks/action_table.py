#!/usr/bin/env python3
"""Prints the tables of docs/performance.md that compare the preset "actions" with FAST (Pertsch et al., 2025).

FOLDER has train/ and val/, with a .npy file [frames, channels] for each episode. FAST is fitted at two scales. kinetok
gets no more tokens than FAST then takes on average: once as a fixed `depth`, and once through `max_error`, with a depth
of three times as many. Needs kinetok, scipy and transformers.
"""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from kinetok.robots import ActionTokenizer
from numpy.typing import NDArray
from scipy.fft import dct, idct
from tokenizers import Tokenizer, decoders, models, trainers
from transformers import PreTrainedTokenizerFast

Chunks = NDArray[np.float64]
CODES = 1024
FIRST_LETTER = 0x100
MOST_FITTED_CHUNKS = 10_000


def read_chunks(folder: Path, length: int, hop: int) -> Chunks:
    episodes = [np.load(path).astype(float) for path in sorted(folder.glob("*.npy"))]
    return np.array([one[start : start + length] for one in episodes for start in range(0, len(one) - length + 1, hop)])


class Fast:
    """A DCT over time, rounding, and byte-pair encoding. FAST's processor calls the last through `transformers`."""

    def __init__(self, chunks: Chunks, scale: float) -> None:
        self.scale, self.shape = scale, chunks.shape[1:]
        rounded = np.rint(dct(chunks, axis=1, norm="ortho") * scale)
        self.least, self.most = int(rounded.min()), int(rounded.max())
        letters = [chr(FIRST_LETTER + index) for index in range(self.most - self.least + 1)]
        self.merges = Tokenizer(models.BPE())
        self.merges.decoder = decoders.Fuse()
        trainer = trainers.BpeTrainer(vocab_size=CODES, min_frequency=2, initial_alphabet=letters, show_progress=False)
        self.merges.train_from_iterator(map(self.spell, chunks), trainer)
        self.wrapped = PreTrainedTokenizerFast(tokenizer_object=self.merges, clean_up_tokenization_spaces=False)

    def spell(self, chunk: Chunks) -> str:
        rounded = np.rint(dct(chunk, axis=0, norm="ortho") * self.scale).clip(self.least, self.most)
        return "".join(map(chr, rounded.ravel().astype(int) + (FIRST_LETTER - self.least)))

    def read(self, text: str) -> Chunks:
        rounded = np.array(list(map(ord, text))) - (FIRST_LETTER - self.least)
        return np.asarray(idct(rounded.reshape(self.shape) / self.scale, axis=0, norm="ortho"))

    def round_trip(self, chunk: Chunks) -> Chunks:
        return self.read(self.wrapped.decode(self.wrapped(self.spell(chunk))["input_ids"]))


def microseconds(works: Sequence[tuple[Callable[[Any], object], Any]]) -> NDArray[np.float64]:
    """For one chunk of each work: the median of 9 rounds, in which they take turns."""

    def mean(work: Callable[[Any], object], chunks: Chunks) -> float:
        start = time.perf_counter()
        for chunk in chunks:
            work(chunk)
        return (time.perf_counter() - start) / len(chunks) * 1e6

    return np.asarray(np.median([[mean(*work) for work in works] for _ in range(9)], axis=0))


def fit(program: Path, folder: Path, length: int, depth: int) -> ActionTokenizer:
    with tempfile.TemporaryDirectory() as run:
        keys = {"config": "actions", "data_root": folder / "train", "out_dir": run, "stride": length, "depth": depth}
        flags = [f"--{key}={value}" for key, value in keys.items()]
        subprocess.run([program, "train", *flags], check=True, capture_output=True)
        return ActionTokenizer.from_pretrained(run)


def match_rate(tokenizer: ActionTokenizer, actions: Chunks, tokens: float) -> None:
    """Set the lowest `max_error` at which the chunks take no more than `tokens` on average."""
    low, high = 1e-4, 4.0
    for _ in range(12):
        tokenizer.max_error = middle = (low * high) ** 0.5
        low, high = (middle, high) if np.mean(list(map(len, tokenizer(actions)))) > tokens else (low, middle)
    tokenizer.max_error = high


def compare(program: Path, folder: Path, length: int, scale: float, timed: bool) -> str:
    frames = read_chunks(folder / "train", 1, 1)[:, 0]
    low, high = np.quantile(frames, [0.01, 0.99], axis=0)
    centre, radius = (low + high) / 2, np.where(high - low > 1e-6, (high - low) / 2, 1)
    fitted = read_chunks(folder / "train", length, len(frames) // MOST_FITTED_CHUNKS + 1)
    fast = Fast((fitted - centre) / radius, scale)
    actions = read_chunks(folder / "val", length, length)
    scaled = (actions - centre) / radius
    tokens = float(np.mean([len(fast.merges.encode(fast.spell(chunk))) for chunk in scaled]))
    fixed, varying = fit(program, folder, length, int(tokens)), fit(program, folder, length, round(3 * tokens))
    match_rate(varying, actions, tokens)

    errors = [np.array(list(map(fast.round_trip, scaled))) - scaled]
    errors += [(ours.decode(ours(actions)) - actions) / radius for ours in (fixed, varying)]
    cells = [f"{folder.name}, {length}", f"{tokens:.1f}"]
    cells += [f"{np.sqrt(np.mean(error**2)):.4f} / {np.abs(error).max():.3f}" for error in errors]
    if timed:
        singles = actions.astype(np.float32)
        works = [(fast.round_trip, scaled), (lambda chunk: fixed.decode(fixed(chunk)), singles)]
        works.append((lambda chunk: varying.decode(varying(chunk)), singles))
        cells += [f"{value:.0f}" for value in microseconds(works)]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinetok", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--chunk", type=int, required=True, help="frames in a chunk")
    parser.add_argument("--time", action="store_true", help="add the microseconds for one chunk's round trip")
    args = parser.parse_args()
    print("| robot, frames in a chunk | tokens | FAST: RMS / largest | a fixed depth | with max_error |")
    for scale in (3, 10):
        print(compare(args.kinetok, args.folder, args.chunk, scale, args.time), flush=True)


if __name__ == "__main__":
    main()
