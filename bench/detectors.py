"""Prints a Markdown table of every detector on one corpus with real errors for each task.

usage: detectors.py AED CORPORA

CORPORA holds noisyag-mid, ud-ewt-r2.8 and conll03-test, each with noisy.* and gold.* files.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

CORPORA = ["noisyag-mid", "ud-ewt-r2.8", "conll03-test"]


def evaluate(aed: str, folder: Path) -> dict[str, Any]:
    noisy = next(folder.glob("noisy.*"))
    options = ["--gold", str(noisy.with_stem("gold")), "--detector", "all", "--json"]
    evaluation = json.loads(subprocess.check_output([aed, "evaluate", str(noisy), *options]))
    print(f"{folder.name}: {evaluation['wrong']} of {evaluation['total']} are wrong", flush=True)
    return {row["detector"]: row for row in evaluation["detectors"]}


def cells(row: dict[str, float] | None) -> list[str]:
    if row is None:
        return ["", "", ""]
    return [f"{row['average_precision']:.3f}", f"{row['f1']:.3f}", f"{row['seconds']:.1f}"]


def main(aed: str, corpora: str) -> None:
    results = [evaluate(aed, Path(corpora, name)) for name in CORPORA]
    names = sorted(
        {name for result in results for name in result}, key=lambda n: (n != "default", n)
    )
    print("\n| Detector | Text AP | F1 | s | Token AP | F1 | s | Span AP | F1 | s |")
    print("|---" * 10 + "|")
    for name in names:
        figures = (cell for result in results for cell in cells(result.get(name)))
        print(f"| {name} | {' | '.join(figures)} |")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
