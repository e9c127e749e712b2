import functools
import hashlib
import http.server
import json
import os
import runpy
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import kinetok
import numpy as np
import pytest
import tokenizers
import torch
import transformers

ROOT = Path(__file__).parents[2]
CLIP = ROOT / "tests/released/shipped/walk.bvh"
PROMPTS = ["walk", "wave and walk and wave"]


def word_tokenizer():
    words = {word: index for index, word in enumerate(["<pad>", "</s>", "<unk>", "walk", "wave", "and"])}
    backend = tokenizers.Tokenizer(tokenizers.models.WordLevel(words, "<unk>"))
    backend.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, pad_token="<pad>", eos_token="</s>", padding_side="left"
    )


def random_model(kind, ids):
    torch.manual_seed(0)
    special = {"vocab_size": ids, "pad_token_id": 0, "eos_token_id": 1, "bos_token_id": None}
    if kind == "causal":
        return transformers.GPT2LMHeadModel(transformers.GPT2Config(n_embd=16, n_layer=1, n_head=2, **special))
    sizes = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}
    return transformers.T5ForConditionalGeneration(transformers.T5Config(decoder_start_token_id=0, **sizes, **special))


def test_a_tokenizer_takes_the_ids_once():
    tokenizer, vocabulary = word_tokenizer(), kinetok.Vocabulary([4, 5, 6])
    for _ in range(2):
        vocabulary.add_to(tokenizer)
        assert (vocabulary.offset, len(tokenizer)) == (6, 6 + vocabulary.size)
    assert tokenizer("walk<motion_1_2>")["input_ids"] == [3, vocabulary.ranges[1][2]]


@pytest.mark.parametrize("kind", ["causal", "t5"])
@pytest.mark.parametrize("layout", ["steps", "delayed"])
@pytest.mark.parametrize("search", [{"do_sample": True}, {"num_beams": 3, "num_return_sequences": 2}], ids=str)
def test_generate_gives_well_formed_clips_for_a_padded_batch(kind, layout, search):
    tokenizer, vocabulary = word_tokenizer(), kinetok.Vocabulary([4, 5, 6], layout=layout)
    vocabulary.add_to(tokenizer)
    model, processor = random_model(kind, len(tokenizer)), vocabulary.logits_processor(min_steps=2, max_steps=4)
    for prompts in (PROMPTS, PROMPTS[:1]):  # one processor serves both calls
        batch = tokenizer(prompts, padding=True, return_tensors="pt", return_token_type_ids=False)
        for ids in model.generate(**batch, logits_processor=[processor], max_new_tokens=30, **search):
            assert 2 <= len(vocabulary.unflatten(ids, strict=True)) <= 4


def test_a_prompt_that_holds_motion_is_continued_on_the_right_level():
    tokenizer, vocabulary = word_tokenizer(), kinetok.Vocabulary([4, 5, 6])
    vocabulary.add_to(tokenizer)
    prompt = torch.tensor([[3, 4, vocabulary.start, *vocabulary.flatten([[1, 2, 3], [0, 1, 2]])[:4]]])
    generate = functools.partial(random_model("causal", len(tokenizer)).generate, max_new_tokens=8, do_sample=True)
    tokens = vocabulary.unflatten(generate(prompt, logits_processor=[vocabulary.logits_processor(max_steps=3)])[0])
    assert tokens[0].tolist() == [1, 2, 3] and tokens[1, 0] == 0
    with pytest.raises(kinetok.Error, match="resize_token_embeddings"):
        random_model("causal", 6).generate(prompt[:, :2], logits_processor=[vocabulary.logits_processor()])


def test_a_saved_folder_holds_the_model_and_its_card_and_nothing_else(released, tmp_path):
    shutil.copy(released / "skeleton/net_last.safetensors", tmp_path)
    codec, folder = kinetok.load(tmp_path / "net_last.safetensors"), tmp_path / "saved"
    codec.save_pretrained(folder)
    assert sorted(os.listdir(folder)) == ["README.md", "model.safetensors"]
    assert kinetok.load(folder).hash == codec.hash and codec.hash in (folder / "README.md").read_text()
    assert all(os.fsencode(tmp_path) not in file.read_bytes() for file in folder.iterdir())
    with pytest.raises(kinetok.Error, match="force"):
        kinetok.load(released / "array/model.safetensors").save_pretrained(folder)


def test_a_repository_is_downloaded_by_its_name_and_a_mistyped_path_is_not(released, tmp_path):
    model, commit, asked = (released / "array/model.safetensors").read_bytes(), "0" * 40, []
    file = {"type": "file", "path": "model.safetensors", "size": len(model), "oid": hashlib.sha1(model).hexdigest()}

    class Hub(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            listing = (
                [file]
                if "/tree/" in self.path
                else {"id": "lab/arms", "sha": commit, "siblings": [{"rfilename": file["path"]}]}
            )
            body = json.dumps(listing).encode() if self.path.startswith("/api/") else model
            self.send_response(200 if "lab/arms" in self.path else 404)
            for name, value in {"ETag": file["oid"], "X-Repo-Commit": commit, "Content-Length": len(body)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

    code = """
import kinetok, pytest
print(kinetok.load("lab/arms").hash)
for name in ("lab/absent", "runs/secret", "lab/secret.safetensors"):
    with pytest.raises(FileNotFoundError, match=name):
        kinetok.load(name)
"""
    (tmp_path / "runs").mkdir()
    with http.server.HTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        variables = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": "home", "NO_PROXY": "*"}
        printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=os.environ | variables)
        server.shutdown()
    assert printed.decode().strip() == kinetok.load(released / "array/model.safetensors").hash
    assert not any("secret" in path for path in asked)


def test_the_example_trains_and_puts_motion_on_a_character(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("clips").mkdir()
    for caption in PROMPTS:
        shutil.copy(CLIP, f"clips/{caption}.bvh")
        Path(f"clips/{caption}.txt").write_text(caption)
    word_tokenizer().save_pretrained("pretrained")
    random_model("causal", 6).save_pretrained("pretrained")
    for command in (
        "train.py clips out --model pretrained --steps 3 --batch 2 --levels 2",
        "generate.py out/model walk -o generated --seconds 1",
    ):
        monkeypatch.setattr(sys, "argv", command.split())
        runpy.run_path(str(ROOT / "examples/generate" / sys.argv[0]), run_name="__main__")
    assert b'"Figure"' in Path("generated/0_walk_1.glb").read_bytes()
    assert 2 <= len(kinetok.load().encode("generated/0_walk_1.glb")) <= 5
    assert "walk (1)" in Path("generated/index.html").read_text()
    assert np.load("out/tokens/walk.npy").shape == (10, 12)
