#!/usr/bin/env python3
"""Makes ten minutes of actions with stepped channels, for action_table.py.

usage: stepped_robot.py G1_FOLDER OUT [SEED]

An episode has 34 channels: the 14 of G1's arms, 12 that are constant, and for each hand 4 commands that hold an integer
from 0 to 1,000 and then jump. A hand's fingers mostly jump within a few frames of each other.
"""

import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

TRAINING_FRAMES = 18_000


def hand(frames: int, random: np.random.Generator) -> NDArray[np.float64]:
    commands, start, closed = np.zeros((frames, 4)), 0, False
    while start < frames:
        grip = random.uniform(400, 1000) if closed else random.choice([0, 0, random.uniform(0, 300)])
        for finger in range(4):
            if start == 0 or random.random() < 0.85:
                late = random.integers(3) if start > 0 else 0
                commands[start + late :, finger] = np.clip(np.rint(grip * random.normal(1, 0.15)), 0, 1000)
        start, closed = start + int(random.integers(20, 240)), not closed
    return commands


def main() -> None:
    source, out = Path(sys.argv[1]), Path(sys.argv[2])
    random = np.random.default_rng(int(sys.argv[3]) if sys.argv[3:] else 0)
    constants = random.normal(size=12)
    for split in ("train", "val"):
        (out / split).mkdir(parents=True, exist_ok=True)
        frames = 0
        for path in sorted((source / split).glob("*.npy")):
            arms = np.load(path)[:, :14]
            parts = [arms, np.tile(constants, (len(arms), 1)), hand(len(arms), random), hand(len(arms), random)]
            np.save(out / split / path.name, np.concatenate(parts, 1).astype(np.float32))
            if (frames := frames + len(arms)) >= TRAINING_FRAMES:
                break


if __name__ == "__main__":
    main()
