"""Draws a circuit's edges in layers, from the input down to the logits."""

from __future__ import annotations

import math

from .canvas import WIDTH, Canvas, shortened
from .contents import Json

_NODE_HEIGHT = 30
_PORTS = {"q": -0.3, "v": 0.3}  # from a node's middle, in its widths


def draw_graph(canvas: Canvas, nodes: list[Json], edges: list[Json], labels: dict[str, str], top: float) -> float:
    """Draws the input, the logits and the nodes that the edges touch. Returns the bottom."""
    shown = sorted({0, len(nodes) - 1, *(edge[end] for edge in edges for end in ("from", "to"))})
    depths = sorted({nodes[node]["depth"] for node in shown})
    rows = [[node for node in shown if nodes[node]["depth"] == depth] for depth in depths]
    pitch = min(100, max(52, 560 / len(rows)))
    width = min(76, WIDTH / max(map(len, rows)) - 4)
    places = {
        node: (WIDTH * (column + 0.5) / len(row), top + level * pitch)
        for level, row in enumerate(rows)
        for column, node in enumerate(row)
    }

    peak = max((abs(edge["score"]) for edge in edges), default=0) or 1
    for rank, edge in reversed(list(enumerate(edges))):  # the largest on top
        (x1, y1), (x2, y2) = places[edge["from"]], places[edge["to"]]
        # An edge that passes behind a node would seem to end there, so it bows.
        gaps = [x1 + (x2 - x1) * (y - y1) / (y2 - y1) - x for x, y in places.values() if y1 < y < y2]
        gap = min(gaps, key=abs, default=width)
        bow = math.copysign(1.5 * max(width - abs(gap), 0), gap or rank % 2 - 0.5)
        y1, x2 = y1 + _NODE_HEIGHT, x2 + width * _PORTS.get(edge["input"], 0)
        middle = (y1 + y2) / 2
        canvas.add(
            "path",
            d=f"M{x1:.0f} {y1:.0f}C{x1 + bow:.0f} {middle:.0f} {x2 + bow:.0f} {middle:.0f} {x2:.0f} {y2:.0f}",
            fill="none",
            opacity=0.7,
            stroke=canvas.palette["inputs"].get(edge["input"], canvas.palette["muted"]),
            stroke_width=0.6 + 6 * math.sqrt(abs(edge["score"]) / peak),
            stroke_dasharray="7 3" if edge["score"] < 0 else "none",
        )

    for node, (x, y) in places.items():
        name, label = nodes[node]["name"], labels.get(nodes[node]["head"], "none")
        color, words = canvas.role_color(label), "" if label == "none" else shortened(label, 13)
        fill = "white" if nodes[node]["head"] else canvas.palette["wash"]
        look: Json = {"rx": 5, "stroke": color, "fill": fill, "fill_opacity": 0.7}  # an edge behind it is seen to go on
        canvas.add("rect", x=x - width / 2, y=y, width=width, height=_NODE_HEIGHT, **look)
        ink = canvas.palette["ink"]
        canvas.text(x, y + (13 if words else 19), shortened(name, 11), text_anchor="middle", font_weight=700, fill=ink)
        canvas.text(x, y + 25, words, text_anchor="middle", font_size=10, fill=color)
    return top + (len(rows) - 1) * pitch + _NODE_HEIGHT
