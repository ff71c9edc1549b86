"""What every function returns: figures as JSON, as pandas frames, as charts, and in each output format."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast, get_args

import msgspec

from costmodel._inputs.errors import InputError, suggest
from costmodel._show import formats
from costmodel._show.document import Block, Heading, Note, Record, Sections, answer_lines, as_shown, for_page, value_of
from costmodel._show.formats import Format
from costmodel._show.words import single_line

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from costmodel._show.chart import Chart, Charts

_Data = TypeVar("_Data", covariant=True)


def frame(rows: Sequence[Record], index: str | None = None) -> "pd.DataFrame":
    import pandas as pd

    table = pd.DataFrame([formats.flat(row) for row in plain(rows)])
    # A figure that is unknown in every row is still a number, so that arithmetic on it gives NaN.
    table = table.astype({name: float for name in table if table[name].isna().all()})
    return table.set_index(index, drop=False).rename_axis(None) if index and rows else table


def plain(data: object) -> Any:
    """As JSON has it."""
    return msgspec.to_builtins(data, enc_hook=lambda number: number.item())


def with_ends(row: Record) -> dict[str, Any]:
    """An interval is a list, which does not fit a cell."""
    cells: dict[str, Any] = {}
    for key, value in plain(row).items():
        if key == "interval":
            cells["interval_low"], cells["interval_high"] = value or (None, None)
        else:
            cells[key] = with_ends(value) if isinstance(value, dict) else value
    return cells


class Result(Generic[_Data]):
    """Made by the functions of `costmodel.api`, not by calling the class."""

    def __init__(
        self,
        data: _Data,
        document: Callable[[_Data], Iterable[Block]],
        rows: str | Callable[[_Data], Sequence[Record]],
        charts: Callable[[_Data], "Charts"] | None = None,
        *,
        in_detail: bool = False,
        sections: Callable[[_Data], Sections] | None = None,
    ) -> None:
        """`rows` gives what a CSV holds, or names that field. `in_detail` prints every block unasked."""
        self.data = data
        """Its figures, as typed fields with the names that the JSON has."""
        self._layout, self._listed, self._chart_makers, self._in_detail = document, rows, charts, in_detail
        self._section_makers = sections
        self._drawn: dict[str, Chart | None] = {}

    @property
    def warnings(self) -> list[str]:
        """What to know before trusting the figures."""
        return list(value_of(cast(Record, self.data), "warnings") or ())

    @property
    def answer(self) -> list[str]:
        """The sentences that open its page. The first is the answer, and the others support it."""
        return answer_lines(for_page(self._document()))

    @property
    def title(self) -> str:
        """The heading of its page. Empty if it has none."""
        return next((block.text for block in self._document() if isinstance(block, Heading)), "")

    def to_html(
        self, section: str | None = None, *, episode: int | None = None, steps: tuple[int, int] | None = None
    ) -> str:
        """Its tables and notes as a fragment for a page of your own, with inputs under plain names.

        Args:
            section: Only this part, which is empty if it has nothing to show. Every result has `main`, which is what
                the command prints under the answer, and `detail`, which is the rest.
            episode: Which one the section `steps` shows.
            steps: The first and last step that it shows.
        """
        from costmodel._show.page import as_fragment

        if section is None:
            return as_fragment(for_page(self._document()))
        sections: Sections = {
            "main": lambda: self._in_roles("main"),
            "detail": lambda: self._in_roles("detail", "page"),
            **(self._section_makers(self.data) if self._section_makers else {}),
        }
        if section not in sections:
            raise InputError(f"section is {section}; {suggest(section, sections)}")
        options = {key: value for key, value in (("episode", episode), ("steps", steps)) if value is not None}
        if options and section != "steps":
            raise InputError(f"the section {section} is not of one episode; leave out {' and '.join(options)}")
        blocks = sections[section](**options)
        return as_fragment(blocks) if blocks else ""

    def _in_roles(self, *roles: str) -> list[Block]:
        """Without the title."""
        blocks = list(self._document())
        title = next((block for block in blocks if isinstance(block, Heading)), None)
        return for_page(block for block in blocks if block.role in roles and block is not title)

    def to_dict(self) -> dict[str, Any]:
        """What `--format json` prints."""
        data: dict[str, Any] = plain(self.data)
        return data

    def to_frame(self) -> "pd.DataFrame":
        """What `--format csv` prints."""
        return frame(self._rows())

    def render(self, format: Format = "table", *, detail: bool = False) -> str:
        """What the command prints with that `--format`, and with `--detail` or without it."""
        return self._render(format, None, detail)

    @property
    def charts(self) -> list[str]:
        """The names that `plot` takes. A chart with nothing to show is left out."""
        return list(self._every_chart())

    def plot(self, name: str, *, episode: int | None = None) -> "Figure":
        """A chart as a matplotlib figure. A notebook shows it as a cell's value; `savefig` writes it.

        Args:
            name: One of `charts`.
            episode: Which one the `timeline` shows. By default each variant's episode of median time.
        """
        from costmodel._show.figure import as_figure

        chart = self._asked_chart(name, episode=episode)
        if chart is None:
            reason = "this result has nothing to show in it" if name in self._charts() else "there is no such chart"
            raise InputError(f"name is {name}; {reason}. Its charts: {', '.join(self.charts) or 'none'}")
        return as_figure(chart)

    def to_vega(
        self, name: str, *, episode: int | None = None, steps: tuple[int, int] | None = None
    ) -> dict[str, Any] | None:
        """A chart as a Vega-Lite specification, or None if this result has nothing to show under that name.

        Args:
            name: One of `charts`.
            episode: Which one the `timeline` shows.
            steps: The first and last step that the `timeline` shows.
        """
        from costmodel._show.vega import as_vega

        chart = self._asked_chart(name, episode=episode, steps=steps)
        return as_vega(chart) if chart else None

    def _asked_chart(self, name: str, **options: Any) -> "Chart | None":
        given = {key: value for key, value in options.items() if value is not None}
        for key, value in given.items():
            if name != "timeline":
                raise InputError(f"{key} is {value}, but {name} is not of one episode; leave it out")
        return self._chart(name, **given)

    def _charts(self) -> "Charts":
        return self._chart_makers(self.data) if self._chart_makers else {}

    def _chart(self, name: str, **options: Any) -> "Chart | None":
        if name not in self._charts():
            return None
        if options:
            return self._charts()[name](**options)
        if name not in self._drawn:
            self._drawn[name] = self._charts()[name]()
        return self._drawn[name]

    def _every_chart(self) -> dict[str, "Chart"]:
        """In one pass, as some charts share their work."""
        builders = self._charts()
        self._drawn |= {name: build() for name, build in builders.items() if name not in self._drawn}
        return {name: chart for name in builders if (chart := self._drawn[name])}

    def _document(self) -> Iterable[Block]:
        return self._layout(as_shown(self.data))

    def _rows(self) -> Sequence[Record]:
        listed = self._listed
        return value_of(cast(Record, self.data), listed) if isinstance(listed, str) else listed(self.data)

    def _render(self, format: Format, width: int | None, detail: bool = False) -> str:
        match format:
            case "json":
                return formats.as_json(self.to_dict())
            case "csv":
                return formats.as_csv(plain(self._rows()))
            case "table" if not (detail or self._in_detail):
                return formats.as_screenful(self._document(), width)
            case "table" | "markdown":
                blocks = [block for block in self._document() if block.role != "page"]
                return formats.as_text(blocks, width) if format == "table" else formats.as_markdown(blocks)
            case "html":
                from costmodel._show.page import as_page

                return as_page(for_page(self._document()), [*self._every_chart().values()], self.warnings)
        raise InputError(f"format is {format}; {suggest(format, get_args(Format))}")

    def __repr__(self) -> str:
        return self.render() + "".join(f"\nwarning: {single_line(warning)}" for warning in self.warnings)

    def _repr_html_(self) -> str:
        from costmodel._show.page import as_fragment

        warnings = [Note(f"Warning: {warning}") for warning in self.warnings]
        return as_fragment([*(each for each in self._document() if each.role not in ("hint", "page")), *warnings])


def several(values: object) -> list[Any]:
    """For an argument that takes one value or a list of them."""
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
