"""Measures `aed triage`, and `aed check` on multi-label and aspect corpora beside cleanlab.

usage: triage.py AED CORPORA [triage|multilabel]

CORPORA holds atis-flip5, snips-flip5, nlupp-banking and semeval14-restaurants.
"""

import json
import random
import string
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from cleanlab.multilabel_classification.rank import get_label_quality_scores
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import KFold

Row = tuple[str, str]
SEEDS = range(3)


def run(*command: str | Path) -> Any:
    return json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL) or "null")


def read(path: Path) -> list[Row]:
    lines = path.read_text(encoding="utf-8").rstrip("\n").split("\n")[1:]
    return [(text, label) for text, label in (line.split("\t") for line in lines)]


def wrong_rows(folder: Path) -> list[bool]:
    return [a != b for a, b in zip(read(folder / "noisy.tsv"), read(folder / "gold.tsv"))]


def bad_texts(rows: list[Row], count: int, whole: bool, rng: random.Random) -> dict[str, list[Row]]:
    """Nonsense of two kinds, and two classes' texts joined: whole, or a half of each."""
    words = sorted({word for text, _ in rows for word in text.split()})

    def nonsense(word: Any) -> Row:
        return " ".join(word() for _ in range(rng.randint(4, 12))), rng.choice(rows)[1]

    def spliced() -> Row:
        first = rng.choice(rows)
        second = rng.choice([row for row in rng.sample(rows, 50) if row[1] != first[1]])
        start, end = first[0].split(), second[0].split()
        if whole:
            return " ".join(start + end), rng.choice([first, second])[1]
        return " ".join(start[: len(start) // 2] + end[len(end) // 2 :]), rng.choice(
            [first, second]
        )[1]

    def letters() -> str:
        return "".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 8)))

    return {
        "random letters": [nonsense(letters) for _ in range(count // 2)],
        "random words": [nonsense(lambda: rng.choice(words)) for _ in range(count - count // 2)],
        "spliced": [spliced() for _ in range(count)],
    }


def triage(aed: str, corpora: Path, scratch: Path) -> None:
    wrong = wrong_rows(corpora / "atis-flip5")
    first = run(aed, "triage", corpora / "atis-flip5/noisy.tsv", "-o", "-")["check_label"][
        : sum(wrong)
    ]
    print(
        f"atis-flip5: {sum(wrong[e['item']] for e in first)} of the first {sum(wrong)} are injected"
    )

    started = time.perf_counter()
    run(aed, "triage", corpora / "snips-flip5/noisy.tsv", "-o", "-")
    print(f"snips-flip5: 40 trainings in {time.perf_counter() - started:.2f} s")

    for whole in (False, True):
        figures = [rank_bad_texts(aed, corpora, scratch, whole, seed) for seed in SEEDS]
        print("check_data, splicing", "whole texts:" if whole else "halves:")
        for name in figures[0]:
            print(f"  {name}:", *(f"{of_seed[name]:.3f}" for of_seed in figures))


def rank_bad_texts(
    aed: str, corpora: Path, scratch: Path, whole: bool, seed: int
) -> dict[str, float]:
    folder = corpora / "snips-flip5"
    rows, mixed = read(folder / "noisy.tsv"), scratch / "mixed.jsonl"
    added = bad_texts(read(folder / "gold.tsv"), len(rows) // 50, whole, random.Random(seed))
    kinds = ["mislabelled" if wrong else "fine" for wrong in wrong_rows(folder)]
    kind = np.array(kinds + [name for name in added for _ in added[name]])
    rows += [row for group in added.values() for row in group]
    mixed.write_text("".join(json.dumps({"text": t, "label": label}) + "\n" for t, label in rows))
    splits = run(aed, "triage", mixed, "-o", "-")
    scores, is_listed = np.zeros(len(rows)), np.zeros(len(rows), bool)
    for entry in (entry for entries in splits.values() for entry in entries):
        scores[entry["item"]] = entry["data_score"]
    is_listed[[entry["item"] for entry in splits["check_data"]]] = True
    is_bad = np.isin(kind, list(added))
    return {
        "AP of the list": average_precision_score(is_bad, scores * is_listed),
        "AP of data_score": average_precision_score(is_bad, scores),
        **{
            f"{name} listed": is_listed[kind == name].mean()
            for name in [*added, "mislabelled", "fine"]
        },
    }


def label_sets(path: Path) -> tuple[list[str], list[frozenset[str]]]:
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").rstrip("\n").split("\n")]
    return [row["text"] for row in rows], [frozenset(map(str, row["labels"])) for row in rows]


def cleanlab_scores(texts: list[str], sets: list[frozenset[str]]) -> Any:
    """An aspect's (class, label) pair is a class of its own here."""
    names = sorted(frozenset().union(*sets))
    given = np.array([[name in labels for name in names] for labels in sets])
    features = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True).fit_transform(texts)
    probabilities = np.zeros(given.shape)
    for train, test in KFold(5, shuffle=True, random_state=0).split(features):
        for column in np.flatnonzero(given[train].any(axis=0)):
            model = LogisticRegression(C=10, max_iter=400).fit(
                features[train], given[train, column]
            )
            probabilities[test, column] = model.predict_proba(features[test])[:, 1]
    return 1 - get_label_quality_scores(
        [np.flatnonzero(row).tolist() for row in given], probabilities
    )


def multilabel(aed: str, corpora: Path, scratch: Path) -> None:
    for name in ["nlupp-banking", "semeval14-restaurants"]:
        gold, noisy, figures = corpora / name / "train.jsonl", scratch / "noisy.jsonl", []
        for seed in SEEDS:
            run(aed, "corrupt", gold, "--rate", "0.05", "--seed", str(seed), "-o", noisy)
            ours = run(aed, "evaluate", noisy, "--gold", gold, "--json")["detectors"][0]
            texts, sets = label_sets(noisy)
            wrong = [a != b for a, b in zip(sets, label_sets(gold)[1])]
            started = time.perf_counter()
            peer = average_precision_score(wrong, cleanlab_scores(texts, sets))
            figures.append(
                (ours["average_precision"], peer, (time.perf_counter() - started) / ours["seconds"])
            )
        print(
            "{}: AP {:.3f}, cleanlab {:.3f}, {:.1f}x its speed".format(
                name, *np.mean(figures, axis=0)
            )
        )


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        for part in (triage, multilabel):
            if part.__name__ in sys.argv[3:] or len(sys.argv) == 3:
                part(sys.argv[1], Path(sys.argv[2]), Path(folder))
