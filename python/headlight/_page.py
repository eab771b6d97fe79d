"""Shows one of the report's pages in a notebook."""

from __future__ import annotations

import base64
import gzip
import os
from collections.abc import Container
from html import escape
from pathlib import Path

_FRAME_HEIGHTS = {"report": 820, "circuit": 1060, "sweep": 880, "pattern": 620}

# It has no background, so the still shows through until the page arrives, and wherever scripts are blocked.
_UNPACKER = """<!DOCTYPE html><script>
const packed = new Blob([Uint8Array.from(atob('%s'), (byte) => byte.charCodeAt(0))]);
new Response(packed.stream().pipeThrough(new DecompressionStream('gzip'))).text().then((page) => {
  document.open();
  document.write(page);
  document.close();
});
</script>"""


class Page:
    """A page that works offline, with a still picture and plain text for where it cannot run."""

    def __init__(self, html: str, text: str) -> None:
        self.html = html
        self.text = text

    def __repr__(self) -> str:
        return self.text

    def svg(self) -> str:
        """A still picture of the page's main figures."""
        from . import _stills

        return _stills.draw(_stills.Contents.of(self.html))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the still to a .svg file, or the page to a .html file."""
        file = Path(path)
        suffix = file.suffix.lower()
        if suffix not in (".svg", ".html"):
            raise ValueError(f"cannot save {str(file)!r}: end the name in .svg for the still, or .html for the page")
        file.write_bytes((self.svg() if suffix == ".svg" else self.html).encode())

    def _repr_mimebundle_(
        self, include: Container[str] | None = None, exclude: Container[str] | None = None
    ) -> dict[str, str]:
        from . import _stills

        contents = _stills.Contents.of(self.html)
        still = _stills.draw(contents)
        bundle = {
            "text/html": _framed(self.html, still, contents.headline, _FRAME_HEIGHTS[contents.kind]),
            "image/svg+xml": still,
            "text/plain": self.text,
        }
        return {
            kind: form for kind, form in bundle.items() if kind in (include or bundle) and kind not in (exclude or ())
        }


def _framed(page: str, still: str, name: str, height: int) -> str:
    """The frame covers the still in one grid cell, so the still is seen only where the frame is stripped."""
    unpacker = _UNPACKER % base64.b64encode(gzip.compress(page.encode(), compresslevel=6, mtime=0)).decode()
    image = base64.b64encode(still.encode()).decode()
    return (
        '<div style="display:grid;grid-template-columns:minmax(0,1fr)">'
        f'<img alt="{escape(name)}" src="data:image/svg+xml;base64,{image}" '
        f'style="grid-area:1/1;margin:0;max-width:100%;max-height:{height}px">'
        f'<iframe title="{escape(name)}" sandbox="allow-scripts allow-downloads" srcdoc="{escape(unpacker)}" '
        f'style="grid-area:1/1;width:100%;height:{height}px;border:0;color-scheme:light"></iframe>'
        "</div>"
    )
