#!/usr/bin/env python3
"""Compares aed's encoder with transformers, ONNX Runtime and PyTorch.

parity      hidden states and probabilities of real models   (needs torch, transformers)
inference   speed beside ONNX Runtime in f32                 (needs onnxruntime, tokenizers)
training    speed of fine-tuning beside PyTorch in f32       (needs torch, transformers)
learners    errors that the neural learners find, and time    (needs --binary to be aed itself)

Both sides use two threads. The peers get their best case: tokenising is free for them, and their
batches are sorted by length, so that they hardly pad.
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

THREADS = 2
BATCH = 32
ROUNDS = 3
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MINILM_ONNX = "Xenova/all-MiniLM-L6-v2"
SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
ENTITIES = "dslim/bert-base-NER"
MODELS = [MINILM, ENTITIES, SENTIMENT, "FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"]
SENTENCES = [
    "Amara Okafor flew from Lagos to Zürich on 3 May, and didn't like it.",
    "ok",
    "北京的天气很好 🙂 Ẹ káàárọ̀! " + "The committee's antidisestablishmentarian mood lifted. " * 6,
]

Ours = Callable[..., Any]


def rust_side(binary: str | None) -> Ours:
    """Returns a function that hands one job to aed-neural's benchmark program."""
    if binary is None:
        build = "cargo build --release -p aed-neural --bench neural --message-format json"
        root = Path(__file__).parent.parent
        lines = subprocess.check_output(build.split(), cwd=root, text=True).splitlines()
        binary = next(path for line in lines[::-1] if (path := json.loads(line).get("executable")))
    program = str(binary)

    def run(**job: Any) -> Any:
        with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
            json.dump(job, file)
            file.flush()
            environment = os.environ | {"RAYON_NUM_THREADS": str(THREADS)}
            return json.loads(subprocess.check_output([program, file.name], env=environment))

    return run


def sample(corpora: Path, name: str, count: int) -> tuple[list[str], list[int]]:
    with open(corpora / name / "noisy.tsv", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    rows = random.Random(0).sample(rows, count)
    labels = np.unique([row["label"] for row in rows], return_inverse=True)[1]
    return [row["text"] for row in rows], labels.tolist()


def compare(title: str, pieces: int, peer: Callable[[], float], ours: Ours, **job: Any) -> None:
    """Prints pieces per second for the best of a few alternating rounds."""
    rounds = [
        (peer(), ours(f32=False, **job)["seconds"], ours(f32=True, **job)["seconds"])
        for _ in range(ROUNDS)
    ]
    theirs, auto, f32 = pieces / np.min(rounds, axis=0)
    print(
        f"{title:16} peer {theirs:6.0f}/s   auto {auto:6.0f}/s {auto / theirs:4.2f}x"
        f"   f32 {f32:6.0f}/s {f32 / theirs:4.2f}x",
        flush=True,
    )


def parity(ours: Ours, _corpora: Path) -> None:
    import torch
    import transformers as hf

    torch.set_grad_enabled(False)
    hf.logging.set_verbosity_error()
    worst = 0.0
    for name in MODELS:
        tokenizer, model = (
            hf.AutoTokenizer.from_pretrained(name),
            hf.AutoModel.from_pretrained(name),
        )
        outputs = [
            model(**tokenizer(text, return_tensors="pt"), output_hidden_states=True)
            for text in SENTENCES
        ]
        expected = np.concatenate([torch.cat(one.hidden_states).ravel() for one in outputs])
        f32, auto = (
            np.concatenate(ours(kind="states", model=name, f32=f32, texts=SENTENCES)) - expected
            for f32 in (True, False)
        )
        relative = np.linalg.norm(auto) / np.linalg.norm(expected)
        print(f"{name:60} f32, largest error {abs(f32).max():.1e}   auto, relative {relative:.1e}")
        worst = max(worst, abs(f32).max())

    for name, words in [(SENTIMENT, False), (ENTITIES, True)]:
        kind = (
            hf.AutoModelForTokenClassification if words else hf.AutoModelForSequenceClassification
        )
        text = SENTENCES[0]
        inputs = hf.AutoTokenizer.from_pretrained(name)(
            text.split() if words else text, is_split_into_words=words, return_tensors="pt"
        )
        expected = kind.from_pretrained(name)(**inputs).logits[0].softmax(-1).numpy()
        if words:
            expected = expected[[inputs.word_ids().index(at) for at in range(len(text.split()))]]
        found = ours(kind="classify", model=name, f32=True, texts=[text], words=words)
        error = abs(found - expected.ravel()).max()
        print(f"{name:60} probabilities, largest error {error:.1e}")
        worst = max(worst, error)
    if not worst <= 1e-3:
        raise SystemExit("an error is above 1e-3")


def inference(ours: Ours, corpora: Path) -> None:
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(MINILM_ONNX, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(256)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    session = onnxruntime.InferenceSession(hf_hub_download(MINILM_ONNX, "onnx/model.onnx"), options)

    def measure(name: str, count: int) -> None:
        # aed encodes a repeated text once, which is not what is measured here.
        texts = list(dict.fromkeys(sample(corpora, name, count)[0]))
        pieces = sorted((one.ids for one in tokenizer.encode_batch(texts)), key=len)
        batches = [padded(pieces[at : at + BATCH]) for at in range(0, len(pieces), BATCH)]

        def peer() -> float:
            started = time.perf_counter()
            for ids in batches:
                mask = np.sign(ids)
                session.run(
                    None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
                )
            return time.perf_counter() - started

        total = sum(map(len, pieces))
        compare(name, total, peer, ours, kind="embed", model=MINILM, texts=texts)

    for name, count in [("banking77-flip5", 1600), ("sst2-flip5", 1000), ("noisyag-mid", 500)]:
        measure(name, count)


def padded(rows: list[list[int]]) -> Any:
    longest = max(map(len, rows))
    return np.array([row + [0] * (longest - len(row)) for row in rows], np.int64)


def training(ours: Ours, corpora: Path) -> None:
    import torch
    import transformers as hf

    torch.set_num_threads(THREADS)
    hf.logging.set_verbosity_error()
    tokenizer = hf.AutoTokenizer.from_pretrained(MINILM)

    def measure(name: str, steps: int) -> None:
        texts, labels = sample(corpora, name, steps * BATCH)
        pieces = sorted(tokenizer(texts, truncation=True, max_length=256)["input_ids"], key=len)
        model = hf.AutoModelForSequenceClassification.from_pretrained(
            MINILM, num_labels=max(labels) + 1
        ).train()
        optimiser = torch.optim.AdamW(model.parameters(), lr=5e-5, fused=True)

        def peer() -> float:
            started = time.perf_counter()
            for at in range(0, len(texts), BATCH):
                ids = torch.from_numpy(padded(pieces[at : at + BATCH]))
                given = torch.tensor(labels[at : at + BATCH])
                model(input_ids=ids, attention_mask=ids.sign(), labels=given).loss.backward()
                torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
                optimiser.step()
                optimiser.zero_grad()
            return time.perf_counter() - started

        total = sum(map(len, pieces))
        compare(name, total, peer, ours, kind="train", model=MINILM, texts=texts, labels=labels)

    for name, steps in [("atis-flip5", 12), ("sst2-flip5", 6)]:
        measure(name, steps)


def learners(aed: str, corpora: Path) -> None:
    for name in ["atis-flip5", "conll03-test"]:
        noisy, gold = (next((corpora / name).glob(f"{kind}.*")) for kind in ("noisy", "gold"))
        for learner in [["bilstm"], ["transformer", "--encoder", MINILM]]:
            print(name, learner[0], flush=True)
            options = ["--no-cache", "--threads", str(THREADS), "--learner", *learner]
            subprocess.run([aed, "evaluate", noisy, "--gold", gold, *options], check=True)


def main() -> None:
    # transformers would take kernels.py, in this folder, for an optional package of that name.
    sys.path[:] = [path for path in sys.path if Path(path) != Path(__file__).resolve().parent]
    parts = {part.__name__: part for part in (parity, inference, training)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=[*parts, "learners"])
    parser.add_argument("corpora", type=Path, nargs="?", default=".", help="the corpora's folder")
    parser.add_argument("--binary", help="aed-neural's benchmark program if it is built, or aed")
    arguments = parser.parse_args()
    if arguments.part == "learners":
        learners(arguments.binary or "aed", arguments.corpora)
    else:
        parts[arguments.part](rust_side(arguments.binary), arguments.corpora)


if __name__ == "__main__":
    main()
