#!/usr/bin/env python3
"""Measure whether the text-to-motion example's clips show the action of their prompt, and turn the way it says.

usage: check_generated.py OUT

OUT is the folder that examples/generate/train.py filled from CMU's clips. The judge is the vote of the nearest windows
of training clips whose caption names exactly one action. Windows are compared by the mean, the spread and the speed of
each feature, after a round trip through as many columns as the language model writes. Votes are divided by the root of
an action's number of windows. The judge's own score is measured on windows of people that it does not hold.
"""

import re
import sys
import warnings
from pathlib import Path

import kinetok
import numpy as np
import transformers
from kinetok.torch import TokenDataset
from numpy.typing import NDArray

# A prompt, and the captions that name its action.
ACTIONS = {
    "walk": r"\bwalk",
    "run": r"\b(run|jog)",
    "jump": r"\bjump",
    "dance": r"\bdanc",
    "swim": r"swim|stroke",
    "boxing": r"\b(box(ing)?$|punch)",
    "sit": r"\bsit",
    "climb ladder": r"\bladder",
}
SAMPLES, STEPS, NEIGHBOURS, MOST_WINDOWS = 24, 20, 5, 4
Tokens = NDArray[np.int32]


def summary(codec: kinetok.Codec, tokens: Tokens) -> NDArray[np.float32]:
    frames = codec.decode(tokens, normalized=True)
    return np.concatenate([frames.mean(0), frames.std(0), np.abs(np.diff(frames, axis=0)).mean(0)])


def turn_degrees(codec: kinetok.Codec, tokens: Tokens) -> float:
    """How far the line between the hips turns to the left, from the first frame to the last."""
    assert codec.skeleton is not None
    joints, names = codec.decode(tokens, positions=True), codec.skeleton.names
    across = joints[:, names.index("left_hip")] - joints[:, names.index("right_hip")]
    headings = np.unwrap(np.arctan2(-across[:, 2], across[:, 0]))
    return float(np.degrees(headings[-1] - headings[0]))


def main() -> None:
    out = Path(sys.argv[1])
    warnings.simplefilter("ignore")
    transformers.set_seed(0)
    codec = kinetok.load("humanoid")
    tokenizer = transformers.AutoTokenizer.from_pretrained(out / "model")
    model = transformers.AutoModelForCausalLM.from_pretrained(out / "model")
    vocabulary = kinetok.Vocabulary(codec, levels=model.config.motion_levels)
    vocabulary.add_to(tokenizer)

    def generate(prompt: str) -> list[Tokens]:
        sequences = model.generate(
            **tokenizer([prompt] * SAMPLES, return_tensors="pt"),
            logits_processor=[vocabulary.logits_processor(min_steps=STEPS // 4, max_steps=STEPS)],
            max_new_tokens=STEPS * vocabulary.levels + 2,
            do_sample=True,
            temperature=0.8,
            top_k=0,
            pad_token_id=tokenizer.pad_token_id,
        )
        return [vocabulary.unflatten(ids, strict=True) for ids in sequences]

    rows, actions, people = [], [], []
    dataset = TokenDataset(out / "tokens", "train")
    for clip in (dataset[index] for index in range(len(dataset))):
        named = [i for i, pattern in enumerate(ACTIONS.values()) if re.search(pattern, (clip["text"] or "").lower())]
        starts = range(0, max(len(clip["tokens"]) - STEPS, 1), STEPS) if len(named) == 1 else range(0)
        for start in starts[:: len(starts) // MOST_WINDOWS + 1]:
            poses = codec.decode(clip["tokens"][: start + STEPS])[start * codec.stride :]
            rows.append(summary(codec, codec.encode(poses, levels=vocabulary.levels)))
            actions.append(named[0])
            people.append(Path(clip["name"]).name.split("_")[0])
    table, labels, owners = np.array(rows), np.array(actions), np.array(people)
    scale = table.std(0) + 0.1 * np.median(table.std(0))

    def judge(row: NDArray[np.float32], without: str = "") -> int:
        distances = np.where(owners == without, np.inf, np.abs((table - row) / scale).sum(1))
        votes = np.bincount(labels[np.argsort(distances)[:NEIGHBOURS]], minlength=len(ACTIONS))
        return int((votes / np.bincount(labels) ** 0.5).argmax())

    print(f"| prompt | generated | real windows | windows |\n|---|---|---|---|  chance: {1 / len(ACTIONS):.1%}")
    for index, prompt in enumerate(ACTIONS):
        made = np.mean([judge(summary(codec, tokens)) == index for tokens in generate(prompt)])
        real = [judge(table[i], owners[i]) == index for i in np.flatnonzero(labels == index)]
        print(f"| {prompt} | {made:.0%} | {np.mean(real):.0%} | {len(real)} |", flush=True)
    for prompt in ("turn left", "turn right", "walk, turn left", "walk, turn right", "walk"):
        turns = np.array([turn_degrees(codec, tokens) for tokens in generate(prompt)])
        print(f"{prompt}: {(turns > 20).sum()} left and {(turns < -20).sum()} right of {SAMPLES}", flush=True)


if __name__ == "__main__":
    main()
