"""Runs each `bench_NAME.py` here, or only the NAMEs given. Each has `run()`, which yields `Figure`s."""

import importlib
import sys
import traceback
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from benchmarks.figures import Figure

_VERDICTS = {True: "met", False: "MISSED", None: ""}
_PIPED_WIDTH = 160


def _rows(name: str) -> Iterator[tuple[str, ...]]:
    try:
        figure: Figure
        for figure in importlib.import_module(f"benchmarks.bench_{name}").run():
            print(f"{name}: {figure.what}: {figure.measured}", file=sys.stderr)
            yield figure.what, figure.measured, figure.target, _VERDICTS[figure.met]
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        yield "did not finish", f"{type(error).__name__}: {error}".splitlines()[0], "", "FAILED"


def _listed(name: str) -> list[tuple[str, ...]]:
    return list(_rows(name))


def _rows_alone(name: str) -> list[tuple[str, ...]]:
    """In a process of its own, since a child's peak memory starts at its parent's."""
    with ProcessPoolExecutor(1, get_context("fork")) as pool:
        return pool.submit(_listed, name).result()


def main(asked: Sequence[str]) -> int:
    known = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
    names = " ".join(asked).replace(",", " ").split() or known
    if unknown := [name for name in names if name not in known]:
        sys.exit(f"no benchmark is named {', '.join(unknown)}; use any of: {', '.join(known)}")

    table = Table(box=box.HORIZONTALS, show_edge=False, pad_edge=False)
    for heading in ("Benchmark", "Figure", "Measured", "Target", "Verdict"):
        table.add_column(heading, overflow="fold", no_wrap=heading in ("Benchmark", "Verdict"))
    verdicts = []
    for name in names:
        print(f"{name}: starting", file=sys.stderr)
        for number, row in enumerate(_rows_alone(name)):
            table.add_row("" if number else name, *map(Text, row))
            verdicts.append(row[-1])
        table.add_section()

    Console(width=None if sys.stdout.isatty() else _PIPED_WIDTH).print(table)
    met, missed, failed = map(verdicts.count, ("met", "MISSED", "FAILED"))
    print(f"\nTargets met: {met}. Missed: {missed}. Benchmarks that failed: {failed}.")
    return 1 if missed or failed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
