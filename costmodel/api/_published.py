from typing import TYPE_CHECKING

from costmodel._evidence.published_wording import CAUTION, published_brief, published_document
from costmodel._show.document import Block, Heading
from costmodel.api._result import Result

if TYPE_CHECKING:
    from costmodel._show.chart import Charts


class _Published(Result):
    def _charts(self) -> "Charts":
        from costmodel._evidence.agreement_charts import published_charts

        return published_charts(self._data)

    def _answer(self) -> list[str]:
        return [CAUTION]

    def _page(self) -> list[Block]:
        from costmodel._predict.labels import input_label

        return [Heading("Published figures beside ours"), *published_document(self._data, input_label)]


def published() -> Result:
    """Each published figure beside ours, with the gap, and whether an input was fitted to it."""
    from costmodel._evidence.published import compare_published

    return _Published(compare_published(), published_document, "figures", published_brief)
