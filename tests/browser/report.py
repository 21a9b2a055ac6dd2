#!/usr/bin/env python3
"""Drives the HTML report in Chromium.

    tests/browser/report.py AED [--screenshots DIR]

AED is the `aed` binary. `chromium` and `chromedriver` must be on the PATH.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any, ClassVar

from webdriver import ENTER, ESCAPE, TAB, Browser

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
MARKUP = "</script><script>window.ran=1</script><img src=x onerror='window.ran=1'>"

# The lowest contrast ratio, as WCAG defines it, of any text against what lies behind it.
LOWEST_CONTRAST = """
const pen = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
const rgba = (colour) => {
  pen.clearRect(0, 0, 1, 1);
  pen.fillStyle = colour;
  pen.fillRect(0, 0, 1, 1);
  return [...pen.getImageData(0, 0, 1, 1).data].map((value) => value / 255);
};
const light = (colour) => [0.2126, 0.7152, 0.0722].reduce((sum, weight, channel) => {
  const value = colour[channel];
  return sum + weight * (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
}, 0.05);
const behind = (node) => {
  const colour = rgba(getComputedStyle(node).backgroundColor);
  return colour[3] > 0 ? colour : behind(node.parentElement);
};
return Math.min(...[...document.querySelectorAll("body :not(script, svg *)")].map((node) => {
  const ratio = light(rgba(getComputedStyle(node).color)) / light(behind(node));
  return Math.max(ratio, 1 / ratio);
}));
"""


class ReportTest(unittest.TestCase):
    aed: ClassVar[Path]
    screenshots: ClassVar[Path | None]
    browser: ClassVar[Browser]
    folder: ClassVar[Path]

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.browser = cls.enterClassContext(Browser())

    def tearDown(self) -> None:
        self.assertEqual(self.browser.errors(), [])

    def open(self, corpus: Path, *options: str) -> list[dict[str, Any]]:
        """Shows a corpus's report, and returns the findings that the command printed."""
        page = self.folder / "report.html"
        command = [str(self.aed), "check", corpus.name, "--json", "--report", str(page), *options]
        printed = json.loads(subprocess.check_output(command, cwd=corpus.parent))
        self.browser.open(page)
        return list(printed["findings"])

    def write(self, rows: list[tuple[str, str]]) -> Path:
        corpus = self.folder / "corpus.csv"
        with corpus.open("w", newline="") as file:
            csv.writer(file).writerows([("text", "label"), *rows])
        return corpus

    def assert_shows(self, findings: list[dict[str, Any]]) -> None:
        self.assertTrue(findings)
        places = [f"{finding['file']}:{finding['line']}" for finding in findings]
        self.assertEqual(self.browser.texts("#findings .place"), places[:50])

    def test_every_task_is_readable_in_light_and_dark(self) -> None:
        for corpus in sorted((EXAMPLES / "gold").iterdir()):
            options = ["--detector", "data-map"] if corpus.suffix == ".csv" else []
            self.assert_shows(self.open(EXAMPLES / corpus.name, *options))
            self.assertEqual(self.browser.count("#map:not([hidden]) path"), 2 if options else 0)
            self.assertGreater(self.browser.count("#histogram rect"), 0)
            self.assertEqual(
                self.browser.run("return performance.getEntriesByType('resource')"), []
            )
            backgrounds = set()
            for scheme in ("dark", "light"):
                self.browser.prefer(scheme)
                backgrounds.add(
                    self.browser.run("return getComputedStyle(document.body).background")
                )
                self.assertGreaterEqual(self.browser.run(LOWEST_CONTRAST), 4.5)
                if self.screenshots:
                    self.browser.screenshot(self.screenshots / f"{corpus.stem}-{scheme}.png")
            self.assertEqual(len(backgrounds), 2)

    def test_filters_by_label_kind_word_and_confusion(self) -> None:
        findings = self.open(EXAMPLES / "entities.conll")
        self.browser.click("#kind [value='missing']")
        self.assert_shows([f for f in findings if f["kind"] == "missing"])
        self.browser.click("#clear")
        self.browser.click("#label [value='PER']")
        self.assert_shows([f for f in findings if f["label"] == "PER"])
        self.browser.click("#confusions [title^='O, LOC']")
        self.assert_shows([f for f in findings if (f["label"], f["suggested"]) == ("O", "LOC")])
        self.browser.click("#clear")
        word = next(f["text"] for f in findings if f["kind"] == "wrong-type").split()[0]
        self.browser.click("#word")
        self.browser.press(word.upper())
        self.assert_shows([f for f in findings if word in f["text"].split()])

    def test_keyboard_alone(self) -> None:
        findings = self.open(EXAMPLES / "intents.csv")
        word = max(findings[0]["text"].lower().split(), key=len)
        self.browser.press(f"/{word}{ENTER}")
        self.assert_shows([f for f in findings if word in f["text"].lower()])
        self.browser.press(f"{ESCAPE}jjjk")
        self.assert_shows(findings)
        self.assertEqual(self.browser.texts("li:focus .text"), [findings[1]["text"]])
        self.browser.press(TAB + ENTER)
        self.assertEqual(self.browser.count("#confusions button:focus"), 1)
        self.assertIn(" of ", self.browser.texts("#count")[0])

    def test_markup_shows_as_text(self) -> None:
        rows = [(f"{MARKUP} sun {n}", "<b>dry</b>") for n in range(40)]
        rows += [(f"{MARKUP} rain {n}", "<i>wet" if n else "<b>dry</b>") for n in range(40)]
        self.open(self.write(rows))
        self.assertEqual(self.browser.texts("#findings .text")[0], f"{MARKUP} rain 0")
        self.assertEqual(self.browser.texts("#findings .label")[:2], ["<b>dry</b>", "<i>wet"])
        self.assertEqual(self.browser.count("b, i, img"), 0)
        self.assertIsNone(self.browser.run("return window.ran"))

    def test_many_findings_are_drawn_in_batches_and_all_searched(self) -> None:
        rows = [(f"row {n} about topic{n % 4}", f"label{n % 3}") for n in range(10_500)]
        findings = self.open(self.write(rows), "--cutoff", "-1000000")
        self.assertGreater(len(findings), 10_000)
        self.assert_shows(findings)
        self.browser.click("#more")
        self.assertEqual(self.browser.count("#findings > li"), 100)
        self.browser.press("/" + findings[-1]["text"])
        self.assert_shows(findings[-1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("aed", type=Path)
    parser.add_argument("--screenshots", type=Path, metavar="DIR")
    arguments, rest = parser.parse_known_args()
    ReportTest.aed, ReportTest.screenshots = arguments.aed.resolve(), arguments.screenshots
    unittest.main(argv=[sys.argv[0], *rest])


if __name__ == "__main__":
    main()
