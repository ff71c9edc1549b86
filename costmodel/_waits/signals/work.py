from pathlib import Path

from costmodel._waits.signals.in_page import PageSignal


class Work(PageSignal):
    """What the latest action started in a page, and whatever that started in turn."""

    name, script = "work", Path(__file__).with_name("settle.js").read_text(encoding="utf-8")
