from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from costmodel._models.listing import listing_of
from costmodel._progress import reporting_to, tell
from costmodel._trace.records import Trace
from costmodel.api._result import several
from costmodel.api._sources import Source, collector_paused, read, split, words_for

if TYPE_CHECKING:
    from costmodel._profile.budgets import ProfileBudget
    from costmodel.api._profile_result import Profile


def profile(
    *paths: Source,
    steps: bool = False,
    detail: bool = False,
    compare_model: str | None = None,
    model: str | None = None,
    by_folder: bool = False,
    budget: str | Sequence[str] = (),
    progress: Callable[[str, bool], None] | None = None,
) -> "Profile":
    """Breaks down run files and agent logs, and says what to change.

    Args:
        paths: Run files, logs, folders of either, or results that hold a run. The logs together form one variant, an
            episode each.
            With none, and no budget, it reads the newest session of Claude Code, Codex or Gemini CLI.
        steps: Also print every step. The `steps` frame is there either way.
        detail: Print every table, and not only what fits a screen.
        compare_model: Whose current prices the advice tries. By default the same vendor's next model down.
        model: The model of the logged calls that name none, as in `codex exec --json`.
        by_folder: Make each path a variant of its own, or each folder in it if there is only one path.
        budget: Limits such as `mean_cost=0.20` or `p95_time=30s`. `within_budget` says whether all are met.
        progress: Called during a long read with a line of text, and whether that line should last.
    """
    from costmodel._logs.reading import read_by_folder
    from costmodel._logs.sessions import newest_session

    budgets = [*map(_budget, several(budget))]
    for name in filter(None, (compare_model, model)):
        listing_of(name)
    with collector_paused(), reporting_to(progress):
        # A budget must not be met by some other session because a variable or a pattern came out empty.
        if not (paths or budgets):
            paths = tuple(newest_session(lambda text: tell(text, lasting=True)))
        files, results = split(paths)
        if by_folder and not results:
            trace, folders = read_by_folder([*map(Path, files)], model)
            sources = {name: words_for([folders[name]], model) for name in trace.variants}
        else:
            trace = read(paths, model)
            sources = sources_of(trace, words_for(paths, model))
        # Only now, so that the reading of large logs starts first and the slow libraries load beside it.
        from costmodel.api._profile_result import Profile

        return Profile(trace, steps, detail, other_model=compare_model, budgets=budgets, sources=sources)


def _budget(text: str) -> "ProfileBudget":
    from costmodel._profile.budgets import parse_budget

    return parse_budget(text)


def sources_of(trace: Trace, words: Sequence[str]) -> dict[str, list[str]]:
    """Each variant is named too, if there is a choice."""
    return {
        name: [*words, *(["--variant", name] if len(trace.variants) > 1 else [])] for name in trace.variants if words
    }
