#!/usr/bin/env python3
"""Turn text into motion on a character, with a model that train.py made."""

import argparse
import re
from pathlib import Path

import kinetok
import transformers

FIGURE = Path(__file__).parents[1] / "figure/figure.glb"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("model", type=Path, help="the folder `model` that train.py wrote")
    parser.add_argument("prompts", nargs="+", help='each in lower case, such as "walk, turn left"')
    parser.add_argument("-o", "--out", type=Path, required=True, help="a folder for the GLB files and a page")
    parser.add_argument("--rig", type=Path, default=FIGURE, help="a glTF or VRM character")
    parser.add_argument("--samples", type=int, default=2, help="clips for each prompt")
    parser.add_argument("--seconds", type=float, default=4, help="the longest clip")
    parser.add_argument("--temperature", type=float, default=0.8)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    transformers.set_seed(args.seed)

    tokenizer = transformers.AutoTokenizer.from_pretrained(args.model, padding_side="left")
    model = transformers.AutoModelForCausalLM.from_pretrained(args.model)
    codec = kinetok.load("humanoid")
    vocabulary = kinetok.Vocabulary(codec, levels=model.config.motion_levels)
    vocabulary.add_to(tokenizer)
    steps = round(args.seconds * codec.fps / codec.stride)

    clips = {}
    for index, prompt in enumerate(args.prompts):
        sequences = model.generate(
            **tokenizer([prompt] * args.samples, return_tensors="pt"),
            logits_processor=[vocabulary.logits_processor(min_steps=(steps + 3) // 4, max_steps=steps)],
            max_new_tokens=steps * vocabulary.levels + 2,
            do_sample=True,
            temperature=args.temperature,
            top_k=0,
            pad_token_id=tokenizer.pad_token_id,
        )
        for number, ids in enumerate(sequences):
            tokens = clips[f"{prompt} ({number})"] = vocabulary.unflatten(ids, strict=True)
            name = "_".join([str(index), *re.findall(r"\w+", prompt[:60]), str(number)])
            codec.decode_file(tokens, args.out / f"{name}.glb", rig=args.rig)
    codec.view(clips).save(args.out / "index.html")
    print(f"Open {args.out / 'index.html'} in a browser. The animated characters lie beside it.")


if __name__ == "__main__":
    main()
