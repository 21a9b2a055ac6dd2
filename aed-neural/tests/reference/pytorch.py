"""Writes pytorch.json: what PyTorch and transformers compute for tiny models, and for MiniLM.

The tiny models' weights come from `pattern`, which the Rust tests repeat, so only their names and
shapes are stored. A long result is stored as a few projections onto more such patterns.
"""

import json
import string
import tempfile
from pathlib import Path
from typing import Any

import torch
import transformers as hf

TEXTS = ["The cat sat.", "a", "Dogs, and hens, ran"]
LABELS = [2, 0, 1]
CLASSES = 3
MINILM = "sentence-transformers/all-MiniLM-L6-v2"

LETTERS = list(string.ascii_letters + string.digits + ".,[]")
WORD_PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "cat", "##at", "and"]
WORD_PIECES += LETTERS + [f"##{letter}" for letter in LETTERS]
MERGES = ["a t", "Ġ c", "Ġc at", "h e", "Ġ a"]
BYTE_PIECES = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "Ġ", *LETTERS]
BYTE_PIECES += [merge.replace(" ", "") for merge in MERGES]

WORD_FILES = {"vocab.txt": "\n".join(WORD_PIECES)}
BYTE_FILES = {
    "vocab.json": json.dumps({piece: at for at, piece in enumerate(BYTE_PIECES)}),
    "merges.txt": "\n".join(["#version: 0.2", *MERGES]),
}
SHARED = {"max_position_embeddings": 34, "id2label": {0: "no", 1: "maybe", 2: "yes"}}
BERT = SHARED | {
    "hidden_size": 24,
    "intermediate_size": 40,
    "num_hidden_layers": 3,
    "num_attention_heads": 2,
    "hidden_act": "gelu",
}
DISTILBERT = {"dim": 24, "hidden_dim": 40, "n_layers": 2, "n_heads": 3, "activation": "relu"}
ROBERTA = {"hidden_act": "gelu_new", "layer_norm_eps": 1e-5, "type_vocab_size": 1}
TINY = {
    "bert": ("bert", "Sequence", BERT, WORD_FILES),
    "tagger": ("bert", "Token", BERT, WORD_FILES),
    "distilbert": ("distilbert", "Sequence", SHARED | DISTILBERT, WORD_FILES),
    "roberta": ("roberta", "Sequence", BERT | ROBERTA, BYTE_FILES),
}


def pattern(name: str, *shape: int) -> Any:
    """Values within ±0.5 that depend only on the name and the position."""
    seed = sum(at * byte for at, byte in enumerate(name.encode(), 1))
    at = torch.arange(torch.Size(shape).numel()) + seed
    return ((at * at * 31 + at * 7) % 10007 / 10007 - 0.5).reshape(shape)


def digest(values: Any) -> list[float]:
    flat = values.detach().ravel()
    return [round(float(flat @ pattern(name, len(flat))), 6) for name in "abc"]


def fill(module: Any) -> None:
    for name, tensor in module.named_parameters():
        is_scale = "norm.weight" in name.lower()
        tensor.data = pattern(name, *tensor.shape) + is_scale


def word_vectors(tokenizer: Any, encoder: Any, words: list[str]) -> tuple[Any, list[int]]:
    """Each word's mean over its pieces and the upper half of the layers, and its first piece."""
    inputs = tokenizer([f" {word}" for word in words], is_split_into_words=True)
    states = encoder(torch.tensor([inputs["input_ids"]]), output_hidden_states=True).hidden_states
    upper = torch.cat(states[1 + (len(states) - 1) // 2 :]).mean(0)
    owners = inputs.word_ids()
    rows = [upper[[owner == at for owner in owners]].mean(0) for at in range(len(words))]
    return torch.stack(rows), [owners.index(at) for at in range(len(words))]


def tiny(family: str, kind: str, sizes: dict[str, Any], files: dict[str, str]) -> dict[str, Any]:
    pieces = len(BYTE_PIECES if family == "roberta" else WORD_PIECES)
    config = sizes | {"model_type": family, "vocab_size": pieces}
    automatic = getattr(hf, f"AutoModelFor{kind}Classification")
    model = automatic.from_config(hf.AutoConfig.for_model(**config)).eval()
    fill(model)
    files = files | {"config.json": json.dumps(config | {"architectures": [type(model).__name__]})}
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text, encoding="utf-8")
        tokenizer = hf.AutoTokenizer.from_pretrained(folder)

    encoder, inputs = model.base_model, [tokenizer(text, return_tensors="pt") for text in TEXTS]
    states = [torch.cat(encoder(**one, output_hidden_states=True).hidden_states) for one in inputs]
    words, first_pieces = word_vectors(tokenizer, encoder, TEXTS[2].split())
    logits = torch.cat([model(**one).logits for one in (inputs[2:] if kind == "Token" else inputs)])
    logits = logits[0, first_pieces] if kind == "Token" else logits

    pooled = torch.stack([one[-1].mean(0) for one in states])
    head = pattern("head", CLASSES, pooled.shape[1])
    loss = torch.nn.functional.cross_entropy(pooled @ head.T, torch.tensor(LABELS), reduction="sum")
    loss.backward()
    gradients = {
        name: digest(tensor.grad)
        for name, tensor in encoder.named_parameters()
        if tensor.grad is not None and "token_type" not in name
    }
    return {
        "files": files,
        "shapes": {name: list(tensor.shape) for name, tensor in model.named_parameters()},
        "states": [digest(one) for one in states],
        "texts": digest(pooled),
        "words": digest(words),
        "probabilities": logits.softmax(-1).ravel().tolist(),
        "gradients": gradients,
    }


def adamw() -> list[float]:
    layer = torch.nn.Linear(3, 2)
    fill(layer)
    groups = [{"params": [layer.weight]}, {"params": [layer.bias], "weight_decay": 0.0}]
    optimiser = torch.optim.AdamW(groups, lr=0.1, weight_decay=0.2)
    for step in range(1, 5):
        layer.weight.grad = step * pattern(f"weight {step}", 2, 3)
        layer.bias.grad = pattern(f"bias {step}", 2)
        torch.nn.utils.clip_grad_norm_(layer.parameters(), 1.0)
        optimiser.step()
    return [*layer.weight.ravel().tolist(), *layer.bias.tolist()]


def lstm() -> list[list[float]]:
    """For each direction: states, and gradients of the inputs and of both weights."""
    model = torch.nn.LSTM(3, 5, bidirectional=True)
    for name, tensor in model.named_parameters():
        tensor.data = pattern(name[:9], *tensor.shape) * (not name.startswith("bias_hh"))
    results = []
    for half, suffix in [(slice(0, 5), "l0"), (slice(5, 10), "l0_reverse")]:
        inputs = pattern("inputs", 9, 3).requires_grad_()
        states = torch.cat([model(sentence)[0] for sentence in inputs.split([2, 4, 3])])[:, half]
        (states * pattern("loss", 9, 5)).sum().backward()
        weights = [getattr(model, f"weight_{kind}_{suffix}").grad for kind in ("ih", "hh")]
        results += [digest(values) for values in (states, inputs.grad, *weights)]
    return results


def minilm() -> dict[str, Any]:
    tokenizer, model = (
        hf.AutoTokenizer.from_pretrained(MINILM),
        hf.AutoModel.from_pretrained(MINILM),
    )
    inputs = [tokenizer(text, return_tensors="pt") for text in TEXTS]
    states = [torch.cat(model(**one, output_hidden_states=True).hidden_states) for one in inputs]
    pooled = torch.nn.functional.normalize(torch.stack([one[-1].mean(0) for one in states]))
    return {
        "states": [digest(one) for one in states],
        "texts": digest(pooled),
        "words": digest(word_vectors(tokenizer, model, TEXTS[2].split())[0]),
    }


if __name__ == "__main__":
    parts = {name: tiny(*recipe) for name, recipe in TINY.items()}
    everything = parts | {"minilm": minilm(), "adamw": adamw(), "lstm": lstm()}
    lines = ",\n".join(f'"{name}": {json.dumps(part)}' for name, part in everything.items())
    Path(__file__).with_suffix(".json").write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")
