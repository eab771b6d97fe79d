"""Draws patterns. Each is a small PNG, since a shape for each cell would take megabytes."""

from __future__ import annotations

import base64
import math
import struct
import zlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .canvas import Canvas, shortened
from .contents import Json

Levels = NDArray[np.uint8]  # [query, key]; the attention is (level / 255)²

_SHADES = 14  # with the empty cell and the masked one, 16 colours
_MAX_CELLS = 180  # along the side of a large picture
_MAX_GRID_CELLS = 40_000  # of all the thumbnails together


@dataclass(frozen=True)
class Head:
    name: str
    label: str
    color: str
    levels: Levels | None  # None if its layer shows no pattern
    causal: bool


def last_patterns(sample: Json) -> dict[str, Levels]:
    size = len(sample["tokens"])
    levels = np.frombuffer(base64.b64decode(sample["frames"][-1]["levels"]), np.uint8)
    return dict(zip(sample["heads"], levels.reshape(-1, size, size), strict=True))


def _png(pixels: Levels, colors: Levels) -> bytes:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">IIBBBBB", *pixels.shape, 8, 3, 0, 0, 0)  # a byte a pixel, from a palette
    rows = np.pad(pixels, ((0, 0), (1, 0)))  # each starts with its filter: none
    chunks = (b"IHDR" + header, b"PLTE" + colors.tobytes(), b"IDAT" + zlib.compress(rows.tobytes(), 9), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))


def _heat_map(canvas: Canvas, head: Head, x: float, y: float, side: float, cells: int) -> None:
    levels = np.zeros((1, 1), np.uint8) if head.levels is None else head.levels
    # The largest value of each block, so that a thin stripe still shows.
    starts = np.arange(0, len(levels), math.ceil(len(levels) / cells))
    pooled = np.maximum.reduceat(np.maximum.reduceat(levels, starts, axis=0), starts, axis=1)
    shades = (1 + np.rint(pooled / 255 * _SHADES)).astype(np.uint8)
    wash, color = (list(bytes.fromhex(code[1:])) for code in (canvas.palette["wash"], head.color))
    colors = np.vstack([[255, 255, 255], np.linspace(wash, color, _SHADES + 1)]).astype(np.uint8)
    image = base64.b64encode(_png(np.tril(shades) if head.causal else shades, colors)).decode()
    canvas.add("image", x=x, y=y, width=side, height=side, href=f"data:image/png;base64,{image}")


def draw_grid(canvas: Canvas, rows: list[list[Head]], left: float, top: float, width: float) -> float:
    """Thumbnails, each with its name in the corner and its label below. Returns the bottom."""
    pitch = int(min(width / max(map(len, rows)), 140))
    side, size = pitch - (4 if pitch < 60 else 8), min(max(pitch // 6, 8), 12)
    cells = min(side, math.isqrt(_MAX_GRID_CELLS // sum(map(len, rows))))
    for row in rows:
        for column, head in enumerate(row):
            x = left + column * pitch
            _heat_map(canvas, head, x, top, side, cells)
            canvas.text(x + side, top + size, head.name, text_anchor="end", font_size=size)
            label = shortened(head.label, int(1.7 * pitch / size))
            canvas.text(x, top + side + size, label, fill=head.color, font_size=size)
        top += pitch + size + 2
    return top


def draw_matrix(canvas: Canvas, head: Head, tokens: list[str], top: float, width: float) -> float:
    """One pattern with its tokens along both sides. Returns the bottom."""
    labels = [shortened(token.strip() or "␣" * len(token), 10) for token in tokens]
    margin = 24 + 7 * max(map(len, labels))
    side = width - margin
    cell = side / len(tokens)
    stride = math.ceil(10 / cell)
    canvas.text(margin, top + 12, f"Head {shortened(head.label, 30)}", fill=head.color, font_weight=700, font_size=14)
    top += 22
    _heat_map(canvas, head, margin, top, side, _MAX_CELLS)
    look: Json = {"text_anchor": "end", "fill": canvas.palette["ink"], "font_size": 11}
    for position in range(0, len(tokens), stride):
        along = (position + 0.5) * cell + 4
        canvas.text(margin - 5, top + along, labels[position], **look)
        canvas.upright(margin + along, top + side + 5, labels[position], **look)
    some = f", one token in {stride} named" if stride > 1 else ""
    canvas.upright(10, top + side / 2, "query (looks)", text_anchor="middle")
    canvas.text(margin + side / 2, top + width, f"key (is looked at{some})", text_anchor="middle")
    return top + width
