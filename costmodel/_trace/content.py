"""The size of a tool's result. Its text and pixels are not kept."""

import base64
import io
import re
import warnings
from functools import lru_cache

from msgspec import Struct

from costmodel._trace.records import Returned, digest, keyword

# Element references are numbered afresh in each snapshot of the same screen.
# One pattern for each, as a search for a fixed start is many times faster than one for alternatives.
_REFERENCES = (re.compile(r"uid=[\d_]+"), re.compile(r"\[ref=\w+\]"))
_HEADER_CHARACTERS = 1024


class _Source(Struct, gc=False):
    data: str = ""


class ContentBlock(Struct, gc=False):
    """One block of a result, as Anthropic, OpenAI or MCP spell it."""

    text: str | None = None
    source: _Source | str | None = None
    image_url: str | None = None
    data: str | None = None
    type: str = ""

    def image(self) -> str:
        """In base64."""
        if isinstance(self.source, _Source):
            return self.source.data
        return self.data or (self.image_url or "").partition("base64,")[2]


Content = str | list[ContentBlock] | None


def image_size(content: bytes) -> tuple[int, int] | None:
    from PIL import Image  # most logs hold no image

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(content)) as image:
            return image.size
    except (OSError, ValueError, Image.DecompressionBombError):
        return None


def _decoded_size(encoded: str) -> tuple[int, int] | None:
    try:
        return image_size(base64.b64decode(encoded))
    except ValueError:
        return None


# The screenshots of one display mostly share a header.
_header_size = lru_cache(maxsize=64)(_decoded_size)


def encoded_size(encoded: str) -> tuple[int, int] | None:
    """The width and height of an image in base64."""
    return _header_size(encoded[:_HEADER_CHARACTERS]) or _decoded_size(encoded)


def measure(content: Content, is_look: bool) -> tuple[Returned, int]:
    """Also gives how many images had no size that could be read.

    The hash is that of the images if there are any, since the words beside a screenshot differ from call to call.
    Otherwise only a look has one.
    """
    if isinstance(content, list) and len(content) == 1 and content[0].type == "text":
        content = content[0].text
    if isinstance(content, list):
        text = "".join([part.text for part in content if part.text])
        images = [part.image() for part in content if keyword(part.type) in ("image", "input_image")]
    else:
        text, images = content or "", []
    size = len(text) if text.isascii() else len(text.encode())
    if not images and not is_look:
        return Returned(size), 0
    sizes = tuple(filter(None, map(encoded_size, images)))
    if not (shown := "".join(images)) and is_look:
        shown = text
        for reference in _REFERENCES:
            shown = reference.sub("", shown)
    return Returned(size, sizes, digest(shown.encode()) if shown else None), len(images) - len(sizes)
