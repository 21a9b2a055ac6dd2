#!/usr/bin/env python3
"""Times aed's readers on one thread beside pandas and plain Python, and checks their counts.

    bench/reading.py CORPORA SAMPLES [--megabytes N]

CORPORA holds conll03-test, ud-ewt-r2.8, banking77-flip5 and nlupp-banking, which are repeated to
make large files. SAMPLES holds real exports, which are counted here without aed. The exit status
is 1 if a count differs or a target is missed.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pandas as pd

TARGET_MB_PER_SECOND = 100
Counts = dict[str, int]


def build() -> str:
    command = "cargo bench -p aed-io --all-features --bench reading --no-run --message-format json"
    output = subprocess.check_output(command.split(), cwd=Path(__file__).parent.parent)
    messages = map(json.loads, output.splitlines())
    return str(next(message["executable"] for message in messages if message.get("executable")))


def read_with_aed(program: str, path: Path) -> Any:
    return json.loads(subprocess.check_output([program, path]))


def sentences(path: Path) -> list[list[list[str]]]:
    """The fields of each token of each sentence."""
    found: list[list[list[str]]] = [[]]
    for line in path.read_text().split("\n"):
        fields = line.split("\t" if "\t" in line else None)
        is_comment = line.startswith("#") and (len(fields) != 2 or line.startswith("# new"))
        if not fields:
            found.append([])
        elif not is_comment and fields[0] != "-DOCSTART-":
            found[-1].append(fields)
    return [sentence for sentence in found if sentence]


def records(path: Path) -> list[Any]:
    text = path.read_text()
    if text.startswith("["):
        return list(json.loads(text))
    return [json.loads(line) for line in text.split("\n") if line]


def tally(items: Iterable[Iterable[object]]) -> Counts:
    """Counts from each item's labels."""
    lists = [list(labels) for labels in items]
    labels = [label for labels in lists for label in labels]
    return {"items": len(lists), "annotations": len(labels), "labels": len(set(labels))}


def tally_spans(path: Path, column: int) -> Counts:
    def types(tags: list[str]) -> list[str]:
        pairs = zip(["O", *tags], tags, strict=False)
        return [t[2:] for last, t in pairs if t != "O" and (t[0] in "BS" or last[2:] != t[2:])]

    tags = [[fields[column] for fields in sentence] for sentence in sentences(path)]
    return tally(map(types, tags)) | {"tokens": sum(map(len, tags))}


def studio_labels(task: Any) -> list[str]:
    values = [result.get("value", {}) for result in task["annotations"][0]["result"]]
    filled = [value for value in values if value.get("text", "text").strip()]
    return [label for value in filled for label in value.get("labels", value.get("choices", []))]


COUNTERS: dict[str, Callable[[Path], Counts]] = {
    "banking77-multiline.csv": lambda path: tally(
        [row["category"]] for row in csv.DictReader(path.read_text().splitlines(keepends=True))
    ),
    "bioes.bmes": lambda path: tally_spans(path, 1),
    "conll2003-iob1.txt": lambda path: tally_spans(path, 3),
    "germeval2014.tsv": lambda path: tally_spans(path, 2),
    "gum.conllu": lambda path: tally(
        [fields[3] for fields in sentence if fields[0].isdigit()] for sentence in sentences(path)
    ),
    "doccano-label.jsonl": lambda path: tally([s[2] for s in r["label"]] for r in records(path)),
    "fasttext-cooking.txt": lambda path: tally(
        {word for word in line.split() if word.startswith("__label__")}
        for line in path.read_text().splitlines()
    ),
    "hf-int-tags.jsonl": lambda path: tally(record["tags"] for record in records(path)),
    "labelstudio-classification.json": lambda path: tally(map(studio_labels, records(path))),
    "labelstudio-ner.json": lambda path: tally(map(studio_labels, records(path))),
    "prodigy-ner.jsonl": lambda path: tally(
        [span["label"] for span in record["spans"]] for record in records(path)
    ),
    "prodigy-textcat.jsonl": lambda path: tally([record["answer"]] for record in records(path)),
    "spacy-cats.jsonl": lambda path: tally(
        [name for name, score in record["cats"].items() if score] for record in records(path)
    ),
}


def check_counts(program: str, samples: Path) -> bool:
    all_agree = True
    for name, counter in COUNTERS.items():
        expected, found = counter(samples / name), read_with_aed(program, samples / name)["counts"]
        agrees = expected.items() <= found.items()
        all_agree &= agrees
        print(f"{name:<34} {expected} {'agree' if agrees else f'DIFFER from {found}'}")
    return all_agree


def check_speed(program: str, corpora: Path, megabytes: int) -> bool:
    def lines(rows: Iterable[object]) -> str:
        return "".join(json.dumps(row) + "\n" for row in rows)

    def read_json(path: Path) -> object:
        return pd.read_json(path, lines=True)

    news = corpora / "conll03-test/train.conll"
    intents = pd.read_csv(corpora / "banking77-flip5/noisy.tsv", sep="\t", quoting=csv.QUOTE_NONE)
    tagged = ({"tokens": [f[0] for f in s], "tags": [f[1] for f in s]} for s in sentences(news))
    cases: list[tuple[str, str, str, Callable[[Path], object]]] = [
        ("spans.conll", "", news.read_text(), sentences),
        ("tokens.conll", "", (corpora / "ud-ewt-r2.8/noisy.conll").read_text(), sentences),
        ("texts.csv", "text,label\n", intents.to_csv(index=False, header=False), pd.read_csv),
        ("texts.jsonl", "", lines(intents.to_dict("records")), read_json),
        ("sets.jsonl", "", (corpora / "nlupp-banking/train.jsonl").read_text(), read_json),
        ("tags.jsonl", "", lines(tagged), read_json),
    ]
    all_fast = True
    for name, header, body, peer in cases:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, name)
            path.write_text(header + body * (megabytes * 10**6 // len(body) + 1))
            seconds = read_with_aed(program, path)["seconds"]
            start = time.perf_counter()
            peer(path)
            ratio = (time.perf_counter() - start) / seconds
            speed = path.stat().st_size / seconds / 1e6
        all_fast &= speed >= TARGET_MB_PER_SECOND
        verdict = "" if speed >= TARGET_MB_PER_SECOND else "   MISSED"
        print(f"{name:<34} {speed:.0f} MB/s, {ratio:.1f}x the peer{verdict}", flush=True)
    return all_fast


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("samples", type=Path)
    parser.add_argument("--megabytes", type=int, default=20, help="the size of each large file")
    parser.add_argument("--program", help="the built benchmark; by default cargo builds it")
    arguments = parser.parse_args()
    program = arguments.program or build()
    counts_agree = check_counts(program, arguments.samples)
    is_fast = check_speed(program, arguments.corpora, arguments.megabytes)
    return 0 if counts_agree and is_fast else 1


if __name__ == "__main__":
    sys.exit(main())
