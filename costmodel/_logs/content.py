"""The size of a tool's result. Its text and pixels are not kept."""

import base64
import io
import re
import warnings

from msgspec import Struct

from costmodel._trace.records import Returned, digest

# Element references are numbered afresh in each snapshot of the same screen.
_REFERENCES = re.compile(rb"uid=[\d_]+|\[ref=\w+\]|\bs[0-9a-f]{4,}:\d+")
_HEADER_CHARACTERS = 4096


class _Source(Struct, gc=False):
    data: str = ""


class Part(Struct, gc=False):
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


Content = str | list[Part] | None


def image_size(content: bytes) -> tuple[int, int] | None:
    from PIL import Image  # most logs hold no image

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(content)) as image:
            return image.size
    except (OSError, ValueError, Image.DecompressionBombError):
        return None


def _encoded_size(encoded: str) -> tuple[int, int] | None:
    try:
        return image_size(base64.b64decode(encoded[:_HEADER_CHARACTERS])) or image_size(base64.b64decode(encoded))
    except ValueError:
        return None


def measure(content: Content, is_look: bool) -> tuple[Returned, int]:
    """Also gives how many images had no size that could be read."""
    if isinstance(content, list):
        text = "".join([part.text for part in content if part.text])
        images = [part.image() for part in content if part.type in ("image", "input_image")]
    else:
        text, images = content or "", []
    size = len(text) if text.isascii() else len(text.encode())
    if not images and not is_look:
        return Returned(size), 0
    sizes = tuple(filter(None, map(_encoded_size, images)))
    state = None
    if is_look and (text or images):
        state = digest(_REFERENCES.sub(b"", text.encode()) + "".join(images).encode())
    return Returned(size, sizes, state), len(images) - len(sizes)
