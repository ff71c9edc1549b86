"""Finding logs in folders, and reading one, compressed or not, within the limits."""

import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from costmodel._inputs.limits import LINE_BYTES, LOG_BYTES

_CODECS = {".zst": "zstd", ".gz": "gzip", ".bz2": "bz2"}
_BLOCK_BYTES = 1 << 16
"""Small enough that the allocator reuses a block's memory, and does not ask the system for it each time."""
READ_NAMES = re.compile(r"(?i).*(?<!\.meta)\.(jsonl|ndjson|json)(\.zst|\.gz|\.bz2)?")
"""The files of a folder that are read."""
LOG_LIKE_NAMES = re.compile(r"(?i).*\.(jsonl|ndjson|json)[.~-](?![0-9a-f]{8}\.|record$).*")
"""Such as `a.jsonl.xz` and `a.jsonl.1`, but not the draft of a run file, or Claude Code's record of its side calls."""
TEXT_ENDINGS = (".log", ".txt", ".out")
_DOCUMENT_START = re.compile(r"\s*(?=[\[{])|[^\n]*\n?")
_NEXT_DOCUMENT = re.compile(r"^[\[{]", re.MULTILINE)


def opened(path: Path) -> IO[bytes]:
    LOG_BYTES.check(path.stat().st_size, path)
    if codec := _CODECS.get(path.suffix.lower()):
        import pyarrow  # type: ignore[import-untyped]  # slow to import, and most logs are plain

        return io.BufferedReader(pyarrow.CompressedInputStream(path.open("rb"), codec))
    return path.open("rb")


def lines(path: Path) -> Iterator[bytes]:
    """No more than the longest line allowed is ever held. Damaged compression ends in a line that is not JSON."""
    with opened(path) as file:
        readline, longest, size = file.readline, LINE_BYTES.most, 0
        try:
            while line := readline(longest + 1):
                size += len(line)
                if len(line) > longest or size > LOG_BYTES.most:
                    raise (LINE_BYTES if len(line) > longest else LOG_BYTES).passed(path)
                yield line
        except OSError:
            if path.suffix.lower() not in _CODECS:
                raise
            yield b"\0"


def blocks(path: Path) -> Iterator[bytes]:
    """Whole lines, many at a time. A compressed file gives one at a time, so that damage loses no line before it."""
    if path.suffix.lower() in _CODECS or not path.is_file():
        yield from lines(path)
        return
    with opened(path) as file:
        while block := file.read(min(_BLOCK_BYTES, LINE_BYTES.most)):
            block += file.readline(LINE_BYTES.most + 1)
            if len(block) - block.rfind(b"\n", 0, -1) - 1 > LINE_BYTES.most:
                raise LINE_BYTES.passed(path)
            yield block


def documents(path: Path) -> Iterator[object]:
    """The JSON documents that start a line, with each list's items in its place. A damaged one is its error."""
    with opened(path) as file:
        content = file.read(LINE_BYTES.most + 1)
    if len(content) > LINE_BYTES.most:
        raise LINE_BYTES.passed(path)
    text, position, decode = content.decode("utf-8-sig", errors="replace"), 0, json.JSONDecoder().raw_decode
    while position < len(text) and (skipped := _DOCUMENT_START.match(text, position)):
        position = skipped.end()
        if skipped[0].strip() or not text.startswith(("{", "["), position):
            # A program's own output lies between the spans that it prints.
            continue
        try:
            document, position = decode(text, position)
        except ValueError as error:
            yield str(error)
            following = _NEXT_DOCUMENT.search(text, position + 1)
            position = following.start() if following else len(text)
        else:
            yield from document if isinstance(document, list) else [document]
