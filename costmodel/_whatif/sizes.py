"""Changes to the size of a kind of part."""

from collections.abc import Sequence
from typing import ClassVar

from costmodel._inputs.quantities import Quantity
from costmodel._models.cache import Part
from costmodel._models.vendors import image_tokens
from costmodel._scenario.inputs import screenshot_size
from costmodel._whatif.base import Change, DoesNotApply
from costmodel._whatif.pruning import FEW_WORDS_TOKENS, own_pruning, prune
from costmodel._whatif.run import Measured, Run

FACTOR = Quantity("give the new size as a share of the old, such as 50%", {"%": "0.01"}, most=10)
_USUAL_SCREEN = (1280, 800)
_TEXT_OF_A_SCREEN_TOKENS = 100
"""A result with less text than this does not describe the screen, so the agent relies on the image."""


def _is_note(part: Part) -> bool:
    """It stands in for a result that was pruned, and is not that result with a word about its image added."""
    return part.kind == "result" and part.is_edit and part.tokens <= FEW_WORDS_TOKENS


class _Resize(Change):
    example, needs_trial = "50%", True
    subject: ClassVar[str]
    kinds: ClassVar[tuple[str, ...]]

    def __init__(self, value: str | None) -> None:
        super().__init__(value)
        self._factor = self._read_share(FACTOR)

    @property
    def what(self) -> str:
        return f"{'Cut' if self._factor <= 1 else 'Grow'} {self.subject} to {self._factor:.0%} of the size"

    @classmethod
    def worth_trying(cls, measured: Measured) -> Sequence[str | None]:
        return ["50%"]

    def apply(self, run: Run) -> str:
        parts = [part for part in run.parts if part.kind in self.kinds and not _is_note(part)]
        if not any(part.tokens for part in parts):
            raise DoesNotApply(self._absent(run))
        for part in parts:
            part.tokens *= self._factor
        return "The agent does as well with that, and takes no more calls."

    def _absent(self, run: Run) -> str:
        return f"the prompts do not hold {self.subject}"


class Tools(_Resize):
    name, subject, kinds = "tools", "the tool definitions", ("tools",)

    def _absent(self, run: Run) -> str:
        if run.measured.is_recorded:
            return super()._absent(run)
        return (
            "this run does not tell the tool definitions from the rest of the first prompt; try prefix, or "
            "record --agent"
        )


class Prefix(_Resize):
    """In a log, the whole first prompt counts, since the task cannot be told from the rest."""

    name, subject, kinds = "prefix", "the system prompt and the tool definitions", ("tools", "system")

    def factors(self) -> dict[str, float]:
        return {"model.prefix_tokens": self._factor}


class Results(_Resize):
    name, subject, kinds = "results", "the text of tools' results", ("result",)

    @classmethod
    def worth_trying(cls, measured: Measured) -> Sequence[str | None]:
        """A result that is only an image or a word has nothing to cut."""
        results = (part for thread in measured.threads for part in thread.parts if part.kind == "result")
        return ["50%"] if any(part.tokens > FEW_WORDS_TOKENS for part in results) else []

    def factors(self) -> dict[str, float]:
        return {".observation_tokens": self._factor, ".ack_tokens": self._factor}


class Screenshot(Change):
    name, example, needs_trial = "screenshot", "1280x800", True

    def __init__(self, value: str | None) -> None:
        super().__init__(value)
        self._size = self._read(screenshot_size)

    @property
    def what(self) -> str:
        return "Send screenshots of {}x{} pixels".format(*self._size) if self._size else NoScreenshots.what

    @classmethod
    def worth_trying(cls, measured: Measured) -> Sequence[str | None]:
        sizes = {part.size for thread in measured.threads for part in thread.parts if part.size}
        width, height = max(sizes, default=_USUAL_SCREEN)
        return [f"{_USUAL_SCREEN[0]}x{round(height * _USUAL_SCREEN[0] / width)}"] if width > _USUAL_SCREEN[0] else []

    def apply(self, run: Run) -> str:
        if not self._size:
            return NoScreenshots().apply(run)
        images = [(thread.calls[0].model, part) for thread in run.threads for part in thread.parts if part.size]
        if not images:
            raise DoesNotApply("the prompts hold no screenshots")
        if all(part.size == self._size for _, part in images):
            raise DoesNotApply("the screenshots are of that size already")
        for model, part in images:
            model = model or run.measured.rounds.variant.model
            rescale(part, image_tokens(model, self._size), model)
            part.size = self._size
        return "The model reads the screen as well at that size, and its clicks are scaled to match."

    def settings(self) -> dict[str, object]:
        return {"driver.screenshot": self.value}


def rescale(image: Part, tokens: float, model: str | None) -> None:
    """Gives an image the tokens of another size or rule. What it took beyond its own rule, such as markup, stays."""
    assert image.size
    by_rule = image_tokens(model, image.size)
    image.tokens = tokens + image.tokens - by_rule if image.tokens > by_rule else tokens * image.tokens / by_rule


class NoScreenshots(Change):
    name, needs_trial = "no_screenshots", True
    what = "Send no screenshots"

    def apply(self, run: Run) -> str:
        pictured = {part.round for part in run.parts if part.kind == "image"}
        if not pictured:
            raise DoesNotApply("the prompts hold no screenshots")
        texts = [part.tokens for part in run.parts if part.kind in ("result", "user") and part.round >= 0]
        if sum(tokens >= _TEXT_OF_A_SCREEN_TOKENS for tokens in texts) < len(pictured - {-1}) / 2:
            raise DoesNotApply("this agent sees the screen only as pixels, so it cannot work without them")
        # With no image to prune, nothing is written in the place of one either.
        if (own := own_pruning(run.measured.threads)) and own.kind == "image":
            prune(run, own._replace(keep=None), own)
        for thread in run.threads:
            thread.parts = [part for part in thread.parts if part.kind != "image"]
        return "The text of each look is enough, and the agent takes no more calls."

    def settings(self) -> dict[str, object]:
        return {"driver.screenshot": False}
