#!/usr/bin/env python3
"""Times `aed check` on tiny and huge inputs, and holds time and peak memory against their limits.

    bench/scale.py AED CORPORA [--only NAME]...

CORPORA holds ud-ewt-r2.8, banking77-flip5, snips-flip5, noisyag-mid and atis-slots. The large
inputs are made from them with words swapped and respelt, so that the vocabulary grows as well.
The exit status is 1 if a limit is exceeded.
"""

import argparse
import csv
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from multiprocessing import Pool
from pathlib import Path

Row = tuple[str, str]


def read_rows(path: Path) -> list[Row]:
    with path.open(encoding="utf-8", newline="") as file:
        return [(row["text"], row["label"]) for row in csv.DictReader(file, delimiter="\t")]


def write_rows(path: Path, rows: Iterable[Row]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, delimiter="\t")
        table.writerow(["text", "label"])
        table.writerows(rows)


def vary(word: str, others: list[str], rng: random.Random) -> str:
    """One word in five becomes another of its label, and one in thirty gets a new spelling."""
    chance = rng.random()
    if chance < 1 / 30 and len(word) > 3:
        return word[:2] + "".join(rng.choices("aeioulnrst", k=2)) + word[2:]
    return rng.choice(others) if chance > 0.8 else word


def words_by_label(rows: Iterable[Row]) -> dict[str, list[str]]:
    words: dict[str, list[str]] = defaultdict(list)
    for text, label in rows:
        words[label] += text.split()
    return words


def varied_rows(rows: list[Row], count: int) -> Iterator[Row]:
    rng, words = random.Random(0), words_by_label(rows)
    for text, label in rng.choices(rows, k=count):
        yield " ".join(vary(word, words[label], rng) for word in text.split()), label


def tenfold_tokens(corpora: Path, path: Path) -> None:
    lines = (corpora / "ud-ewt-r2.8/noisy.conll").read_text(encoding="utf-8").splitlines()
    cells = [line.partition("\t")[::2] for line in lines]
    tokens = {cell for cell in cells if cell[0] not in ("", "-DOCSTART-")}
    rng, words = random.Random(0), words_by_label(cell for cell in cells if cell in tokens)
    with path.open("w", encoding="utf-8") as file:
        for line, (word, tag) in list(zip(lines, cells, strict=True)) * 10:
            is_token = (word, tag) in tokens
            file.write(f"{vary(word, words[tag], rng)}\t{tag}\n" if is_token else f"{line}\n")


def short_texts(corpora: Path, path: Path) -> None:
    write_rows(path, varied_rows(read_rows(corpora / "snips-flip5/noisy.tsv"), int(path.stem)))


def thousand_classes(corpora: Path, path: Path) -> None:
    """Each of 77 intents in 13 dialects, which one word tells apart."""
    rows = enumerate(varied_rows(read_rows(corpora / "banking77-flip5/noisy.tsv"), 20_000))
    write_rows(path, ((f"{text} d{n % 13}", f"{label}-{n % 13}") for n, (text, label) in rows))


def long_documents(corpora: Path, path: Path) -> None:
    rng, words = random.Random(0), words_by_label(read_rows(corpora / "noisyag-mid/noisy.tsv"))
    labels = rng.choices(sorted(words), k=1000)
    write_rows(path, ((" ".join(rng.choices(words[label], k=5000)), label) for label in labels))


@dataclass
class Cost:
    seconds: float
    gigabytes: float


@dataclass
class Bench:
    aed: str
    corpora: Path
    scratch: Path
    missed: bool = False

    def make(self, name: str, write: Callable[[Path, Path], None]) -> Path:
        # In another process, since a child's peak memory starts at that of its parent.
        with Pool(1) as pool:
            pool.apply(write, (self.corpora, self.scratch / name))
        return self.scratch / name

    def check(self, what: str, path: Path, runs: int = 1) -> Cost:
        costs = []
        for _ in range(runs):
            started = time.perf_counter()
            with subprocess.Popen([self.aed, "check", path], stdout=subprocess.DEVNULL) as child:
                _, status, usage = os.wait4(child.pid, 0)
            if status:
                sys.exit(f"aed check failed on {what}")
            costs.append((time.perf_counter() - started, usage.ru_utime + usage.ru_stime))
        (seconds, busy), gigabytes = min(costs), usage.ru_maxrss * 1024 / 1e9
        print(f"{what:<36} {seconds:7.3f} s {busy:7.3f} s of CPU {gigabytes:6.2f} GB", flush=True)
        return Cost(seconds, gigabytes)

    def hold(self, what: str, figure: float, limit: float) -> None:
        self.missed |= figure > limit
        print(f"    {what}: {figure:.3g} (limit {limit:g}){'   MISSED' if figure > limit else ''}")

    def hold_growth(self, small: Cost, large: Cost) -> None:
        self.hold("times the time", large.seconds / small.seconds, 12)
        self.hold("times the memory", large.gigabytes / small.gigabytes, 12)


def tiny(bench: Bench) -> None:
    cost = bench.check("100 texts", bench.make("100.tsv", short_texts), runs=5)
    bench.hold("milliseconds", 1000 * cost.seconds, 50)


def tokens(bench: Bench) -> None:
    small = bench.check("254,000 tokens", bench.corpora / "ud-ewt-r2.8/noisy.conll")
    large = bench.check("2.5 million tokens", bench.make("tenfold.conll", tenfold_tokens))
    bench.hold_growth(small, large)
    bench.hold("gigabytes", large.gigabytes, 2)


def texts(bench: Bench) -> None:
    small = bench.check("100,000 texts", bench.make("100000.tsv", short_texts))
    large = bench.check("a million texts", bench.make("1000000.tsv", short_texts))
    bench.hold_growth(small, large)
    bench.hold("seconds", large.seconds, 60)
    bench.hold("gigabytes", large.gigabytes, 4)


def shapes(bench: Bench) -> None:
    bench.check("20,000 texts in 1,001 classes", bench.make("classes.tsv", thousand_classes))
    bench.check("1,000 texts of 5,000 words", bench.make("documents.tsv", long_documents))
    bench.check("atis-slots", bench.corpora / "atis-slots/train.conll")


def main() -> None:
    parts = {part.__name__: part for part in (tiny, tokens, texts, shapes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("aed", help="path of a release build")
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--only", action="append", choices=parts)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args.aed, args.corpora, Path(scratch))
        for name in args.only or parts:
            parts[name](bench)
    sys.exit(bench.missed)


if __name__ == "__main__":
    main()
