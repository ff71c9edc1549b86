from typing import TYPE_CHECKING

from costmodel._evidence.published import PublishedData, compare_published, published_document, published_sections
from costmodel.api._result import Result

if TYPE_CHECKING:
    from costmodel._show.chart import Charts


def _charts(data: PublishedData) -> "Charts":
    from costmodel._evidence.agreement_charts import published_charts

    return published_charts(data)


def published() -> Result[PublishedData]:
    """Each published figure beside ours, with the gap, and whether an input was fitted to it."""
    return Result(compare_published(), published_document, "figures", _charts, sections=published_sections)
