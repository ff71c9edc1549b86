from costmodel._views.published import published_document
from costmodel.api._result import Result


def published() -> Result:
    """Each published figure beside ours, with the gap, and whether an input was fitted to it."""
    from costmodel._analysis.published import compare_published

    return Result(compare_published(), published_document, "figures")
