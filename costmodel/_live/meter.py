"""The tokens of a live episode's model calls, estimated from the sizes of what the driver returned."""

import numpy as np

from costmodel._live.settings import Settings
from costmodel._models.context import Context
from costmodel._scenario.model_inputs import Billing
from costmodel._trace.records import Returned, Tokens


class Meter:
    def __init__(self, settings: Settings, billing: Billing, tool_bytes: int) -> None:
        self._model = model = settings.model
        self._images = billing.images
        tool_tokens = round(tool_bytes / model.bytes_per_token) * settings.driver.tools_in_prefix
        self._context = Context(1, billing.caching, model.prefix_tokens + tool_tokens, model.prefix_cached)

    def receive(self, returned: Returned) -> None:
        self._context.add(round(returned.text_bytes / self._model.bytes_per_token))
        for size in returned.images:
            self._context.add(0, self._images.count(*size))

    def call(self, start_s: float) -> Tokens:
        buckets = self._context.call(start_s, self._model.output_tokens)
        return Tokens(*(round(float(np.sum(bucket))) for bucket in buckets))

    def unseen_call(self) -> None:
        """It is not billed, but its output is in the context."""
        self._context.add(self._model.output_tokens)
