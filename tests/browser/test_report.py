"""The program's reports on data with hostile names, as a browser sees them."""

import csv
import math
import os
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

from chromium import Chromium

PHONE, DESKTOP = 360, 1280

SCRIPT = "<script>document.title='injected'</script>"
IMAGE = '"><img src=injected.png>&amp;'
ESCAPE = "</text></svg><iframe src=injected.html>" + "W" * 300
FILE_STEM = "<marquee>&'" + "w" * 150

HTML_TAGS = """html head meta link title style body h1 h2 h3 p dl dt dd div section ul li b span
    small br table thead tbody tr th td figure figcaption img"""
SVG_TAGS = "svg title rect g path text"

TAGS = "[...new Set([...document.querySelectorAll('*')].map(element => element.localName))]"
HANDLERS = """[...document.querySelectorAll('*')]
    .flatMap(element => element.getAttributeNames()).filter(name => name.startsWith('on'))"""
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
CUT_LABELS = """[...document.querySelectorAll('svg text')].filter(text => {
    const inner = text.getBoundingClientRect();
    const outer = text.ownerSVGElement.getBoundingClientRect();
    return inner.left < outer.left || inner.right > outer.right ||
           inner.top < outer.top || inner.bottom > outer.bottom;
}).map(text => text.textContent)"""
PANEL_WIDTHS = """[...document.querySelectorAll('.panels svg')]
    .map(panel => panel.getBoundingClientRect().width)"""


def dubito(*arguments: object) -> None:
    command = [os.environ["DUBITO_PROGRAM"], *map(str, arguments), "--quiet", "--threads", "1"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


class Report(unittest.TestCase):
    browser: Chromium

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = cls.enterClassContext(Chromium())

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def table(self, target: str, classes: tuple[str, ...] = ()) -> Path:
        path = self.folder / f"{FILE_STEM}.csv"
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow([SCRIPT, IMAGE, target])
            for row in range(120):
                y = row / 40 + math.sin(row * row) / 3
                label = classes[int(y) % len(classes)] if classes else y
                writer.writerow([row / 40, math.cos(row), label])
        return path

    def evaluate(self, data: Path, *fit_flags: str) -> Path:
        model, page = self.folder / f"{FILE_STEM}.dubito", self.folder / "report.html"
        dubito("fit", data, "-o", model, "--method", "dropout", "--steps", 300, *fit_flags)
        dubito("evaluate", model, data, "--draws", 5, "--shift", "noise", "--report", page)
        return page

    def check_document(self, file: Path, width: int, tags: str) -> None:
        browser = self.browser
        browser.open(file, width)
        self.assertEqual(set(browser.evaluate(TAGS)) - set(tags.split()), set())
        self.assertEqual(browser.evaluate(HANDLERS), [])
        self.assertEqual(browser.evaluate(CUT_LABELS), [])
        urls = [event["request"]["url"] for event in browser.events_of("Network.requestWillBeSent")]
        self.assertEqual([url for url in urls if not url.startswith("data:")], [file.as_uri()])
        # The browser logs whatever the page's policy has blocked.
        self.assertEqual(browser.events_of("Log.entryAdded"), [])

    def check_page(self, page: Path, *shown: str) -> None:
        for width in (DESKTOP, PHONE):
            self.check_document(page, width, f"{HTML_TAGS} {SVG_TAGS}")
            self.assertEqual(self.browser.evaluate(OVERFLOW), 0)
            self.assertGreaterEqual(min(self.browser.evaluate(PANEL_WIDTHS)), 300)
        text = self.browser.evaluate("document.body.textContent")
        for words in (FILE_STEM[:30], *shown):
            self.assertIn(words, text)

    def test_regression(self) -> None:
        page = self.evaluate(self.table(ESCAPE), "--target", "3")
        self.check_page(page, "Actual </text></svg>", "Under noise")

    def test_comparison(self) -> None:
        data = self.table("kind", (SCRIPT, IMAGE, ESCAPE))
        results = self.folder / "results"
        flags = ("--target", 3, "--methods", "map,dropout", "--steps", 300, "--folds", 2)
        dubito("compare", data, "-o", results, *flags)
        self.check_page(results / "report.html", "map", "dropout")
        figures = sorted((results / "figures").glob("*.svg"))
        self.assertIn("reliability.svg", [figure.name for figure in figures])
        for figure in figures:
            self.check_document(figure, DESKTOP, SVG_TAGS)

    def test_images(self) -> None:
        rows, height, width = 60, 6, 5
        labels = bytes(row % 2 for row in range(rows))
        pixels = bytes(
            100 * labels[row] + (row * pixel) % 150
            for row in range(rows)
            for pixel in range(height * width)
        )
        data = self.folder / FILE_STEM
        data.mkdir()
        for part in ("train", "t10k"):
            images_header = struct.pack(">4I", 0x803, rows, height, width)
            (data / f"{part}-images-idx3-ubyte").write_bytes(images_header + pixels)
            (data / f"{part}-labels-idx1-ubyte").write_bytes(
                struct.pack(">2I", 0x801, rows) + labels
            )

        self.check_page(self.evaluate(data, "--net", "mlp:8"), "Least certain")
        sizes = "[...document.images].map(image => [image.naturalHeight, image.naturalWidth])"
        self.assertEqual({tuple(size) for size in self.browser.evaluate(sizes)}, {(height, width)})
