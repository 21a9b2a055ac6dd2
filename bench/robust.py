"""Runs the noise study on SNIPS, ATIS and NoisyAG-News, and times `aed train` with each remedy.

    python bench/robust.py target/release/aed CORPORA [--transformer ENCODER]

CORPORA holds snips/ and atis/ (train.tsv, test.tsv) and noisyag-mid/ (noisy.tsv, gold.tsv).
With --transformer it only fine-tunes that encoder on ATIS at 50% noise, which takes minutes.
The peer of the timing is cleanlab's CleanLearning around scikit-learn's logistic regression.
"""

import argparse
import csv
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

REMEDIES = "none early-stopping label-smoothing noise-layer robust-loss limit clean".split()


def run(*arguments: str | Path) -> bytes:
    return subprocess.run(list(map(str, arguments)), check=True, capture_output=True).stdout


def cell(outcome: dict[str, Any]) -> str:
    text = f"{100 * outcome['accuracy']:.1f}"
    if outcome["deviation"] is not None:
        text += f" ±{100 * outcome['deviation']:.1f}"
    if outcome["recovered"] is not None:
        text += f" ({round(100 * outcome['recovered'])}%)"
    return text


def study(aed: str, name: str, *arguments: str | Path) -> None:
    result = json.loads(run(aed, "study", "--json", *arguments))
    levels = result["levels"]
    print(f"\n{name}, {result['learner']}; on clean labels {cell(result['clean'])}\n")
    print("| Remedy | " + " | ".join(f"{level['noise']:.0%} noise" for level in levels) + " |")
    print("|---" * (len(levels) + 1) + "|")
    for outcomes in zip(*(level["outcomes"] for level in levels), strict=True):
        print(f"| {outcomes[0]['robust']} | " + " | ".join(map(cell, outcomes)) + " |", flush=True)


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def clean_learning(path: Path) -> float:
    """The peer's time, without its imports."""
    from cleanlab.classification import CleanLearning
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import LabelEncoder

    def train() -> None:
        with path.open(encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
        words = TfidfVectorizer(ngram_range=(1, 2), min_df=2).fit_transform(r["text"] for r in rows)
        labels = LabelEncoder().fit_transform([row["label"] for row in rows])
        CleanLearning(LogisticRegression(max_iter=1000), seed=0).fit(words, labels)

    return seconds(train)


def timings(aed: str, snips: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        noisy, model = Path(folder, "noisy.tsv"), Path(folder, "model.aed")
        run(aed, "corrupt", snips / "train.tsv", "--rate", "0.5", "-o", noisy)
        peer = clean_learning(noisy)
        print(f"\nTraining on SNIPS at 50% noise, best of three; CleanLearning takes {peer:.2f} s")
        print("\n| Remedy | Seconds | Speed-up |\n|---|---|---|")
        for remedy in REMEDIES:
            train = partial(run, aed, "train", noisy, "--robust", remedy, "-o", model)
            best = min(seconds(train) for _ in range(3))
            print(f"| {remedy} | {best:.2f} | {peer / best:.0f}x |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("aed")
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--transformer", metavar="ENCODER")
    arguments = parser.parse_args()
    aed, corpora = arguments.aed, arguments.corpora

    def split(name: str) -> list[str | Path]:
        return [corpora / name / "train.tsv", "--test", corpora / name / "test.tsv"]

    if arguments.transformer:
        learner = ["--learner", "transformer", "--encoder", arguments.transformer]
        design = ["--set", "transformer.epochs=4", "--rates", "0.5", "--seeds", "1"]
        design += ["--set", "robust.patience=2"]
        remedies = ["--robust", ",".join(REMEDIES[:-1])]
        study(aed, "ATIS", *split("atis"), *learner, *design, *remedies)
        return
    for name in ("snips", "atis"):
        study(aed, name.upper(), *split(name), "--rates", "0.1,0.3,0.5")
    news = corpora / "noisyag-mid"
    study(aed, "NoisyAG-News", news / "noisy.tsv", "--gold", news / "gold.tsv")
    timings(aed, corpora / "snips")


if __name__ == "__main__":
    main()
