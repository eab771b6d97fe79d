"""Drives pages in headless Chromium as the Python package frames them for a notebook.

    /usr/bin/python3 tests/report/frame_browser_test.py build/headlight [unittest's arguments]

It needs what browser_test.py needs, and NumPy (python3-numpy).
"""

import importlib
import sys
from pathlib import Path
from types import ModuleType

from opened_page_test import PageTest, main


def framed(file):
    """An empty package stands in for the real one, which needs its compiled module."""
    package = sys.modules.setdefault("headlight", ModuleType("headlight"))
    package.__path__ = [str(Path(__file__).resolve().parents[2] / "python" / "headlight")]
    page = importlib.import_module("headlight._page").Page(file.read_text("utf-8"), "")
    return page._repr_mimebundle_()["text/html"]


class Notebook(PageTest):
    @classmethod
    def make_page(cls):
        cls.headlight("sweep", "--vary", "seed=1", "--steps", 4, "--d-model", 16, "--out", cls.folder / "sweep")
        (run,) = (cls.folder / "sweep").glob("*/report.html")
        cells = f"<div id=run>{framed(run)}</div><div id=sweep>{framed(cls.folder / 'sweep' / 'report.html')}</div>"
        page = cls.folder / "notebook.html"
        page.write_text(f'<!DOCTYPE html><meta charset="utf-8"><link rel="icon" href="data:,">{cells}', "utf-8")
        return page

    def enter(self, cell):
        self.browser.switch_to.frame(self.shown(f"#{cell} iframe"))
        self.addCleanup(self.browser.switch_to.default_content)
        self.wait_for(lambda: self.all(".stage > svg"))

    def test_the_report_runs_apart_from_the_notebook_and_saves_figures(self):
        self.enter("run")
        self.assertEqual(self.browser.execute_script("return window.origin"), "null")
        self.assertEqual(len(self.all("#grid [data-head]")), 8)
        self.assertIn("validation", self.exported_texts("loss"))
        self.assertTrue(self.export("loss", "png").startswith(b"\x89PNG"))

    def test_a_sweep_names_its_runs_without_links(self):
        self.enter("sweep")
        self.assertEqual(len(self.all("#runs tbody tr")), 1)
        self.assertEqual(self.all("a"), [])

    def test_the_frame_covers_the_still(self):
        still, frame = self.one("#run img").rect, self.one("#run iframe").rect
        self.assertEqual((still["x"], still["y"]), (frame["x"], frame["y"]))
        self.assertTrue(200 < still["height"] <= frame["height"] and still["width"] <= frame["width"])


if __name__ == "__main__":
    main(__doc__)
