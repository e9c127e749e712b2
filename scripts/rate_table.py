#!/usr/bin/env python3
"""Train quantizers and architectures at 1,200 bit/s on 30 fps BVH clips, and print their errors as Markdown.

usage: rate_table.py KINETOK TRAIN_FOLDER TEST_FOLDER WORK_FOLDER [--threads N]

Runs that WORK_FOLDER already holds are kept. The test clips take no part in training or in choosing a checkpoint.
"""

import argparse
import json
import subprocess
from pathlib import Path
from typing import Any

SHORT = "--config motion_v1 --total_iter 300"
# A name, the flags of its run, and the flags of its evaluation.
ROWS = [
    ("`motion_v1`", "--config motion_v1", ""),
    ("`motion_v1`, `--beam 8`", "--config motion_v1", "--beam 8"),
    ("`motion_v1`, 400 steps", SHORT, ""),
    ("... `quantizer dot`", f"{SHORT} --quantizer dot", ""),
    ("... `quantizer cosine`", f"{SHORT} --quantizer cosine", ""),
    ("... `quantizer lfq`", f"{SHORT} --quantizer lfq", ""),
    ("... `quantizer fsq`", f"{SHORT} --quantizer fsq --fsq_levels 4,4,4,4", ""),
    ("... `groups 2`", f"{SHORT} --groups 2 --depth 30", ""),
    ("... `code_width 224`", f"{SHORT} --code_width 224", ""),
    ("... `code_gains false`", f"{SHORT} --code_gains false", ""),
    ("... `mirror false`, `mix 0`", f"{SHORT} --mirror false --mix 0", ""),
    ("... `stride 4`", f"{SHORT} --stride 4 --depth 20", ""),
    ("`temporal_vertex`", "--config temporal_vertex", ""),
]
BOUNDS_MM = [1, 5, 20, 50, 70, 90, 120, 150]


def run_json(command: list[str]) -> dict[str, Any]:
    return dict(json.loads(subprocess.run([*command, "--json"], check=True, capture_output=True, text=True).stdout))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("kinetok", "train", "test", "work"):
        parser.add_argument(name)
    parser.add_argument("--threads", default="0")
    args = parser.parse_args()

    def evaluate(training: str, flags: str) -> dict[str, Any]:
        folder = str(Path(args.work) / "_".join(word.strip("-") for word in training.split()))
        threads = ["--threads", args.threads]
        train = [args.kinetok, "train", *training.split(), "--data_root", args.train, "--out_dir", folder, "--resume"]
        subprocess.run([*train, *threads], check=True, capture_output=True)
        return run_json([args.kinetok, "eval", "-m", folder, args.test, *flags.split(), *threads])

    print("| model | local mean at 1,200 bit/s | at 300 bit/s | global mean, tokens alone |\n|---|---|---|---|")
    for name, training, flags in ROWS:
        whole = evaluate(training, flags)
        tokens = whole["tokens"]
        assert round(tokens["bits_per_second"]) == 1200, "the clips are not at 30 fps"
        quarter = evaluate(training, f"{flags} --levels {len(whole['levels']) // 4}")["tokens"]
        cells = f"{tokens['local_mean']:.1f} | {quarter['local_mean']:.1f} | {tokens['global_mean']:.0f}"
        print(f"| {name} | {cells} |", flush=True)

    print("\n| `--max_error` | largest error | global mean | bit/s |\n|---|---|---|---|")
    for bound in BOUNDS_MM:
        ktk = evaluate("--config motion", f"--max_error {bound}")["ktk"]
        print(f"| {bound} | {ktk['shell_max']:.2f} | {ktk['global_mean']:.2f} | {ktk['motion_bits_per_second']:,.0f} |")


if __name__ == "__main__":
    main()
