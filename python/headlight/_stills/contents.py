"""Reads a page's headline, data and colours. report/web/types.js describes the data."""

from __future__ import annotations

import html
import json
import re
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

# The first of these keys that the data has tells the kind. A report may have a graph too.
_KINDS = {"history": "report", "graph": "circuit", "groups": "sweep", "head_titles": "pattern"}

# In the page's order, so that no text of the user's is taken for a later part.
_PARTS = re.compile(
    r"</b> (?P<title>[^<]*)</p>\s*<h1>(?P<headline>[^<]*)</h1>"
    r'.*?<script id="data" type="application/json">(?P<data>[^<]*)</script>'
    r".*?\nconst palette = (?P<palette>\{.*?\n\});",
    re.DOTALL,
)


@dataclass(frozen=True)
class Contents:
    kind: str
    headline: str
    data: Json
    palette: Json

    @classmethod
    def of(cls, page: str) -> Contents:
        if parts := _PARTS.search(page):
            data = json.loads(parts["data"])
            headline = html.unescape(parts["headline"] or parts["title"])
            for key, kind in _KINDS.items():
                if key in data:
                    return cls(kind, headline, data, json.loads(parts["palette"]))
        raise ValueError("the HTML is not a page that this version of Headlight wrote; write the page again")
