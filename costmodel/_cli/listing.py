from costmodel import api
from costmodel._cli.common import DetailOption, FormatOption, show


def listing(detail: DetailOption = False, format: FormatOption = "table") -> None:
    """Show the bundled scenarios, tasks, drivers, boards and waits.

    For each driver, also its options and how far it was verified.

    Example: costmodel list
    """
    show(api.list(), format, detail)
