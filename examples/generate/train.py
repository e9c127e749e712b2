#!/usr/bin/env python3
"""Teach a pretrained language model to write motion: a caption goes in, and the shipped model's tokens come out."""

import argparse
import random
import re
from pathlib import Path
from typing import Any

import kinetok
import numpy as np
import torch
import transformers
from kinetok.torch import TokenDataset
from torch import Tensor

IGNORED = -100  # the label of a position that has no loss


class Windows(torch.utils.data.Dataset[dict[str, list[int]]]):
    """For each captioned clip: its caption, and then a random window of its motion."""

    def __init__(
        self,
        tokens: Path,
        codec: kinetok.Codec,
        vocabulary: kinetok.Vocabulary,
        tokenizer: transformers.PreTrainedTokenizerBase,
        frames: int,
    ) -> None:
        dataset = TokenDataset(tokens)
        clips = (dataset[index] for index in range(len(dataset)))
        self.clips = [clip for clip in clips if clip["text"] and clip["split"] in ("train", None)]
        self.codec, self.vocabulary, self.tokenizer, self.frames = codec, vocabulary, tokenizer, frames

    def __len__(self) -> int:
        return len(self.clips)

    def __getitem__(self, index: int) -> dict[str, list[int]]:
        clip = self.clips[index]
        # Tokens depend on those before them, so a window is encoded afresh. Each start gives other tokens, which keeps
        # the model from learning the clips by heart.
        poses = self.codec.decode(clip["tokens"])
        start = random.randrange(max(len(poses) - self.frames, self.codec.stride))
        tokens = self.codec.encode(poses[start : start + self.frames], levels=self.vocabulary.levels, threads=1)
        motion = self.vocabulary.flatten(tokens, markers=True).tolist()
        caption = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", clip["text"]).lower()  # as in "JumpForward"
        prompt = self.tokenizer(caption, truncation=True, max_length=24)["input_ids"]
        return {"input_ids": prompt + motion, "labels": [IGNORED] * (len(prompt) + 1) + motion[1:]}


def first_embeddings(codec: kinetok.Codec, levels: int, width: int) -> Tensor:
    """A vector of about unit length for each code, alike for codes that decode alike, so that training is shorter."""
    standing = codec.encode(np.repeat(codec.decode(np.zeros((1, 1), np.int32))[:1], 3 * codec.stride, 0), levels=levels)
    vectors = []
    for level in range(levels):
        variants = np.repeat(standing[None], codec.codes[level], 0)
        variants[:, 1, level] = np.arange(codec.codes[level])
        effects = torch.from_numpy(codec.decode_batch(variants, normalized=True)[0]).flatten(1)
        effects = (effects - effects.mean(0)) / torch.pdist(effects).median()
        # Random Fourier features: their dot products fall with the distance between the effects.
        waves = torch.cos(2 * effects @ torch.randn(effects.shape[1], width) + 2 * torch.pi * torch.rand(width))
        vectors.append((waves - waves.mean(0)) * (2 / width) ** 0.5)
    return torch.cat(vectors)


class MotionTrainer(transformers.Trainer):  # type: ignore[misc, unused-ignore]
    """Scores only the ids of motion, which are the only ones sampled. With a small model, that halves a step's time."""

    vocabulary: kinetok.Vocabulary

    def compute_loss(self, model: Any, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> Tensor:  # noqa: ANN401
        labels, first = inputs.pop("labels")[:, 1:], self.vocabulary.offset
        scored = labels != IGNORED
        with self.accelerator.autocast():
            states = model.base_model(**inputs, use_cache=False).last_hidden_state[:, :-1][scored]
        logits = states @ model.get_output_embeddings().weight[first : first + self.vocabulary.size].T
        return torch.nn.functional.cross_entropy(logits, labels[scored] - first)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("clips", type=Path, help="a folder of humanoid clips, each with its caption in NAME.txt")
    parser.add_argument("out", type=Path, help="a folder for the tokens and the trained model")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a causal language model")
    parser.add_argument("--levels", type=int, default=3, help="tokens in each fifth of a second")
    parser.add_argument("--seconds", type=float, default=4, help="the longest window")
    parser.add_argument("--steps", type=int, default=2000)
    parser.add_argument("--batch", type=int, default=16, help="windows in a step")
    parser.add_argument("--bf16", action="store_true", help="faster on recent GPUs and CPUs, and slower on others")
    args = parser.parse_args()
    transformers.set_seed(0)

    codec = kinetok.load("humanoid")
    codec.encode_folder(args.clips, args.out / "tokens")
    tokenizer = transformers.AutoTokenizer.from_pretrained(args.model)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    vocabulary = kinetok.Vocabulary(codec, levels=args.levels)
    vocabulary.add_to(tokenizer)
    windows = Windows(args.out / "tokens", codec, vocabulary, tokenizer, round(args.seconds * codec.fps))
    if len(windows) == 0:
        parser.error(f"{args.clips}: no training clip has a caption; put that of walk.bvh into walk.txt")

    model = transformers.AutoModelForCausalLM.from_pretrained(args.model, dtype=torch.float32)
    model.config.motion_levels = args.levels
    model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    embeddings = model.get_input_embeddings().weight.data
    words = embeddings[: vocabulary.offset]
    size = (words - words.mean(0)).norm(dim=1).median()
    embeddings[vocabulary.offset : vocabulary.start] = size * first_embeddings(codec, args.levels, words.shape[1])
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0  # no window comes twice, and dropout is slow on a CPU

    settings = transformers.TrainingArguments(
        str(args.out),
        max_steps=args.steps,
        per_device_train_batch_size=args.batch,
        learning_rate=6e-4,
        warmup_steps=args.steps // 20,
        bf16=args.bf16,
        use_cpu=not torch.cuda.is_available(),
        logging_steps=50,
        save_strategy="no",
        report_to="none",
    )
    collate = transformers.DataCollatorForSeq2Seq(tokenizer, label_pad_token_id=IGNORED)
    trainer = MotionTrainer(model, settings, collate, windows, processing_class=tokenizer)
    trainer.vocabulary = vocabulary
    trainer.train()
    trainer.save_model(str(args.out / "model"))
    print(f"The model is in {args.out / 'model'}. Give that folder and some text to generate.py.")


if __name__ == "__main__":
    main()
