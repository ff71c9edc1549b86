from costmodel import api
from costmodel._cli.common import FormatOption, show


def listing(format: FormatOption = "table") -> None:
    """Show the bundled scenarios, tasks, drivers, published boards and wait policies.

    Example: costmodel list
    """
    show(api.list(), format)
