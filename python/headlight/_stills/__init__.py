"""Static SVG pictures of the report's pages, drawn from the data that each page carries."""

from .contents import Contents
from .stills import draw

__all__ = ["Contents", "draw"]
