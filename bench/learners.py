"""Compares the fasttext and trees learners with fastText and LightGBM on SNIPS and ATIS.

    python bench/learners.py target/release/aed CORPORA

CORPORA holds snips/ and atis/, each with train.tsv, dev.tsv and test.tsv (columns text, label).
Each peer runs with the settings that do best on dev.tsv among a few; aed runs with its defaults.
A time is the best of three, from the training file to the test predictions. aed's includes two
process starts and saving and loading the model; the peers' leaves out Python's start and imports.
"""

import argparse
import csv
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import fasttext
import lightgbm
import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

Run = Callable[[Path, Path], list[str]]
THREADS = os.cpu_count() or 1


def column(path: Path, name: str) -> list[str]:
    with path.open(encoding="utf-8", newline="") as file:
        return [row[name] for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)]


def run_aed(aed: str, learner: str, scratch: Path, train: Path, test: Path) -> list[str]:
    model, output = scratch / "model.aed", scratch / "predicted.tsv"
    training = ["train", train, "--learner", learner, "--robust", "none", "-o", model]
    for arguments in (training, ["predict", model, test, "-o", output]):
        subprocess.run([aed, *map(str, arguments)], check=True, capture_output=True)
    return column(output, "label")


def run_fasttext(settings: dict[str, Any], scratch: Path, train: Path, test: Path) -> list[str]:
    rows = zip(column(train, "label"), column(train, "text"), strict=True)
    lines = scratch / "fasttext.txt"
    lines.write_text("".join(f"__label__{label} {text}\n" for label, text in rows), "utf-8")
    # The default of two million buckets would spend most of its time filling an unused table.
    model = fasttext.train_supervised(
        str(lines), bucket=100_000, thread=THREADS, verbose=0, **settings
    )
    labels, _ = model.predict(column(test, "text"))
    return [label.removeprefix("__label__") for (label,) in labels]


def run_lightgbm(settings: dict[str, Any], train: Path, test: Path) -> list[str]:
    words = CountVectorizer(ngram_range=(1, 2), min_df=3, binary=True, dtype=np.float32)
    model = lightgbm.LGBMClassifier(n_jobs=THREADS, verbose=-1, force_row_wise=True, **settings)
    model.fit(words.fit_transform(column(train, "text")), column(train, "label"))
    return list(model.predict(words.transform(column(test, "text"))))


def accuracy(run: Run, train: Path, test: Path) -> float:
    return 100 * float(np.mean(np.array(run(train, test)) == np.array(column(test, "label"))))


def measure(run: Run, corpus: Path) -> tuple[float, float]:
    """The median accuracy and the least time."""
    accuracies, times = [], []
    for _ in range(3):
        start = time.perf_counter()
        accuracies.append(accuracy(run, corpus / "train.tsv", corpus / "test.tsv"))
        times.append(time.perf_counter() - start)
    return float(np.median(accuracies)), min(times)


def peers(scratch: Path) -> dict[str, list[Run]]:
    """For each of aed's learners, its peer with each of the settings to choose from."""
    small_leaves = {"min_child_samples": 5, "reg_lambda": 1.0}
    return {
        "fasttext": [
            partial(run_fasttext, {"dim": 32, "lr": 1.0, "epoch": epochs, "wordNgrams": n}, scratch)
            for epochs in (5, 25)
            for n in (1, 2)
        ],
        "trees": [partial(run_lightgbm, settings) for settings in ({}, small_leaves)],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("aed")
    parser.add_argument("corpora", type=Path)
    arguments = parser.parse_args()
    print("| Corpus | Learner | Accuracy | Peer's | Seconds | Peer's | Speed-up |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for corpus in (arguments.corpora / name for name in ("snips", "atis")):
            on_dev = partial(accuracy, train=corpus / "train.tsv", test=corpus / "dev.tsv")
            for learner, runs in peers(Path(folder)).items():
                theirs = measure(max(runs, key=on_dev), corpus)
                ours = measure(partial(run_aed, arguments.aed, learner, Path(folder)), corpus)
                print(
                    f"| {corpus.name} | {learner} | {ours[0]:.1f} | {theirs[0]:.1f} "
                    f"| {ours[1]:.2f} | {theirs[1]:.2f} | {theirs[1] / ours[1]:.1f}x |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
