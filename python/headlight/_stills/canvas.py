"""Collects shapes into an SVG file. Strings only ever become escaped text."""

from __future__ import annotations

import re
from html import escape

from .contents import Json

WIDTH = 840
MARGIN = 14
_FONT = "Helvetica Neue, Helvetica, Arial, Liberation Sans, sans-serif"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def shortened(words: str, length: int) -> str:
    return words if len(words) <= length else words[: length - 1] + "…"


def _written(value: str | float) -> str:
    return escape(value) if isinstance(value, str) else f"{round(value, 2):g}"


class Canvas:
    def __init__(self, palette: Json) -> None:
        self.palette = palette
        self._shapes: list[str] = []

    def role_color(self, label: str) -> str:
        return str(self.palette["roles"].get(label, self.palette["own_role"])["color"])

    def add(self, tag: str, words: str = "", **attributes: str | float) -> None:
        listed = "".join(f' {name.replace("_", "-")}="{_written(value)}"' for name, value in attributes.items())
        self._shapes.append(f"<{tag}{listed}>{escape(words, quote=False)}</{tag}>" if words else f"<{tag}{listed}/>")

    def text(self, x: float, y: float, words: str, **attributes: str | float) -> None:
        if words:
            self.add("text", words, x=round(x), y=round(y), **attributes)

    def upright(self, x: float, y: float, words: str, **attributes: str | float) -> None:
        self.text(x, y, words, transform=f"rotate(-90 {round(x)} {round(y)})", **attributes)

    def svg(self, bottom: float) -> str:
        """On white, so that it can be read in a dark notebook."""
        width, height = WIDTH + 2 * MARGIN, round(bottom) + 2 * MARGIN
        root = (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
            f'font-family="{_FONT}" font-size="12" fill="{self.palette["muted"]}" style="image-rendering:pixelated">'
            f'<rect width="{width}" height="{height}" fill="white"/><g transform="translate({MARGIN} {MARGIN})">'
        )
        return _NOT_XML.sub("\ufffd", "\n".join([root, *self._shapes, "</g></svg>"]))
