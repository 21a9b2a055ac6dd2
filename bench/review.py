#!/usr/bin/env python3
"""Measures how many errors `aed review` finds when gold labels answer its questions.

    bench/review.py AED CORPORA [--only NAME]...

CORPORA holds noisebench-crowd, noisebench-expert and rodrigues-ner-votes. The exit status is 1 if a
target is missed. The experiment with a committee of taggers is in kernels.py.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass
class Bench:
    aed: Path
    corpora: Path
    missed: bool = False

    def run(self, *arguments: object) -> bytes:
        return subprocess.check_output([self.aed, *map(str, arguments)])

    def review(self, file: Path, gold: Path, budget: int, *options: object) -> dict[str, Any]:
        command = ["review", file, "--oracle", gold, "--budget", budget, "--json", *options]
        return dict(json.loads(self.run(*command)))

    def report(self, what: str, figure: str, holds: bool = True) -> None:
        self.missed |= not holds
        print(f"{what:<42} {figure}{'' if holds else '   MISSED'}", flush=True)


def pair(folder: Path) -> tuple[Path, Path]:
    return folder / "noisy.conll", folder / "gold.conll"


def found(result: dict[str, Any]) -> str:
    points = [point for point in result["curve"] if point["asked"] >= 100]
    counts = ", ".join(f"{point['found']} after {point['asked']}" for point in points)
    return f"{counts}, of {result['curve'][0]['wrong']} errors"


def crowd(bench: Bench) -> None:
    noisy, gold = pair(bench.corpora / "noisebench-crowd")
    with tempfile.TemporaryDirectory() as folder:
        log, out = Path(folder, "log"), Path(folder, "out.conll")
        result = bench.review(noisy, gold, 300, "--log", log)
        bench.run("apply", noisy, "--log", log, "-o", out)
        versions = [file.read_bytes().split(b"\n\n") for file in (noisy, out, gold)]
    bench.report("noisebench-crowd", found(result), result["found"] >= 280)
    changed = [new == right for old, new, right in zip(*versions, strict=True) if old != new]
    figure = f"{len(changed)} sentences differ, {sum(changed)} of them now as in gold"
    bench.report("  after apply", figure, all(changed) and len(changed) == result["found"])


def expert(bench: Bench) -> None:
    files = pair(bench.corpora / "noisebench-expert")
    fixed = bench.review(*files, 500, "--fixed")
    bench.report("noisebench-expert, fixed ranking", found(fixed))
    bench.report("  corrected words only", found(bench.review(*files, 500, "--refit-every", 0)))
    learning = bench.review(*files, 500)
    bench.report("  and refits", found(learning), learning["found"] > fixed["found"])


def votes(bench: Bench) -> None:
    folder = bench.corpora / "rodrigues-ner-votes"
    for strategy in ("mace", "vote-entropy"):
        start = time.perf_counter()
        result = bench.review(
            folder / "votes.tsv", folder / "gold.tsv", 1000, "--strategy", strategy
        )
        each = (time.perf_counter() - start) / result["asked"]
        figure = f"{found(result)}; {result['wrong']} left; {1000 * each:.0f} ms a question"
        bench.report(f"rodrigues-ner-votes, {strategy}", figure, each < 0.1)


def main() -> int:
    parts = {part.__name__: part for part in (crowd, expert, votes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("aed", type=Path)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--only", action="append", choices=parts)
    arguments = parser.parse_args()
    bench = Bench(arguments.aed.resolve(), arguments.corpora)
    for name in arguments.only or parts:
        parts[name](bench)
    return int(bench.missed)


if __name__ == "__main__":
    sys.exit(main())
