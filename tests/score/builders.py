"""Small trial files and runs."""

from costmodel import api
from costmodel._models.rates import Rates
from costmodel._trace.records import EpisodeEnd, EpisodeStart, Event, Span, Tokens, Variant
from costmodel._trace.run_file import RunWriter

CALM = {"completed": True, "gui_only": True, "undisturbed": True, "timed_out": False, "monitored": True}


def scored(*sources, **options):
    """The result's JSON, with its variants by name."""
    data = api.score(*sources, **options).to_dict()
    return data | {"variants": {variant["name"]: variant for variant in data["variants"]}}


def difference(data, of, one, other):
    (found,) = (row for row in data["differences"] if row["of"] == of and {row["ahead"], row["behind"]} == {one, other})
    return found


def warned(data, text):
    return any(text in warning for warning in data["warnings"])


def run_file(path, episodes, name="arc", **fields):
    """Each episode is its checks, or None, and `passed`, `failed` or `unfinished`. It takes 10 s and $0.03."""
    basis = fields.pop("basis", "scripted")
    defaults = {"driver": "cua-driver", "policy": name, "task": "form", "rates": Rates(2, 10)}
    with RunWriter(path) as run:
        run.add(Variant(name, **defaults | fields))
        for number, (checks, ending) in enumerate(episodes, 1):
            run.add(EpisodeStart(number, name))
            run.add(Span(number, 1, "model", 0, 10, basis, tokens=Tokens(input=10_000, output=1_000)))
            if checks is not None:
                run.add(Event(number, 1, "checks", 10, checks))
            if ending != "unfinished":
                run.add(EpisodeEnd(number, 10, ending == "failed"))
    return path
