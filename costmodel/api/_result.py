"""What every function returns: figures as JSON, as pandas frames, and in each output format."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import TYPE_CHECKING, Any, get_args

from costmodel._errors import InputError, suggest
from costmodel._views import formats
from costmodel._views.document import Block, Note, Row
from costmodel._views.formats import Format

if TYPE_CHECKING:
    import pandas as pd


def frame(rows: Sequence[Row], index: str | None = None) -> "pd.DataFrame":
    import pandas as pd

    table = pd.DataFrame([formats.flat(row) for row in rows])
    # A figure that is unknown in every row is still a number, so that arithmetic on it gives NaN.
    table = table.astype({name: float for name in table if table[name].isna().all()})
    return table.set_index(index, drop=False).rename_axis(None) if index and rows else table


class Result:
    """Made by the functions of `costmodel.api`, not by calling the class."""

    def __init__(self, data: dict[str, Any], layout: Callable[[Row], list[Block]], rows: str) -> None:
        self._data, self._layout, self._rows_key = data, layout, rows

    @property
    def warnings(self) -> list[str]:
        """What to know before trusting the figures."""
        return list(self._data.get("warnings", ()))

    def to_dict(self) -> dict[str, Any]:
        """What `--format json` prints."""
        return deepcopy(self._data)

    def to_frame(self) -> "pd.DataFrame":
        """What `--format csv` prints."""
        return frame(self._rows())

    def render(self, format: Format = "table") -> str:
        """What the command prints with that `--format`."""
        return self._render(format, None)

    def _rows(self) -> Sequence[Row]:
        rows: Sequence[Row] = self._data[self._rows_key]
        return rows

    def _render(self, format: Format, width: int | None) -> str:
        match format:
            case "json":
                return formats.as_json(self.to_dict())
            case "csv":
                return formats.as_csv(self._rows())
            case "table":
                return formats.as_text(self._layout(self._data), width)
            case "markdown":
                return formats.as_markdown(self._layout(self._data))
            case "html":
                return formats.as_html(self._layout(self._data))
        raise InputError(f"format is {format}; {suggest(format, get_args(Format))}")

    def __repr__(self) -> str:
        return self.render() + "".join(f"\nwarning: {warning}" for warning in self.warnings)

    def _repr_html_(self) -> str:
        warnings = [Note(f"Warning: {warning}") for warning in self.warnings]
        return formats.as_html_fragment([*self._layout(self._data), *warnings])


def several(values: str | Sequence[str]) -> list[str]:
    return [values] if isinstance(values, str) else list(values)
