from typing import ClassVar

from costmodel._drivers.actions.base import Action, Browsing, Finder, Placeholders, Refs
from costmodel._drivers.actions.typed_text import TypedText, as_typed
from costmodel._inputs.errors import Refused
from costmodel._inputs.model import plain_key


class Dialog(Action):
    """Answers the script dialog that the step's action opens: accept, dismiss, or {text: ...} for a prompt."""

    accept: bool = True
    text: TypedText | None = None
    verb: ClassVar = "dialog"
    samples: ClassVar = {"accept": True, "answer": "accept", "text": "1"}
    patience_s: ClassVar = 5

    @classmethod
    def _from_shorthand(cls, data: object) -> object:
        if isinstance(data, str) and plain_key(data) not in ("accept", "dismiss"):
            raise ValueError("give accept, dismiss, or {text: ...} to answer a prompt")
        return {"accept": plain_key(data) == "accept"} if isinstance(data, str) else data

    def as_written(self) -> object:
        return super().as_written() if self.text is not None else self.values({})["answer"]

    def values(self, refs: Refs) -> Placeholders:
        text = {"text": str(self.text)} if self.text is not None else {}
        return {"accept": self.accept, "answer": "accept" if self.accept else "dismiss", **text}

    @classmethod
    def recorded(cls, values: Placeholders, find: Finder) -> Action | None:
        accept, text = values.get("accept") is True or values.get("answer") == "accept", values.get("text")
        return cls(accept=accept, text=as_typed(text) if accept and text is not None else None)

    async def perform(self, browser: Browsing) -> None:
        """The browser gives an action to an open dialog itself, so there is none."""
        raise Refused("no script dialog has opened")
