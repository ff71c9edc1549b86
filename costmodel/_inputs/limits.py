"""How much input is taken. `docs/reference/limits.md` states these, and a test holds the two together."""

from typing import NamedTuple

from costmodel._inputs.errors import InputError

_MB = 1_000_000


class Limit(NamedTuple):
    most: int
    unit: str
    remedy: str

    def check(self, count: float, origin: object) -> None:
        if count > self.most:
            raise self.passed(origin, count)

    def passed(self, origin: object, count: float | None = None) -> InputError:
        """Without a count, for input that was not read to its end."""
        found = "too many" if count is None else f"{min(count, 10**18):,.0f}"
        return InputError(f"{origin}: {found} {self.unit}; the limit is {self.most:,}, so {self.remedy}")


YAML_BYTES = Limit(10 * _MB, "bytes of YAML", "check that it is the right file, or split it")
YAML_VALUES = Limit(500_000, "values, with each alias written out", "use fewer aliases, or split the file")
PAGE_BYTES = Limit(100 * _MB, "bytes in a task's page", "move its scripts and images to files beside it")
CSV_BYTES = Limit(50 * _MB, "bytes of CSV", "leave out the columns that are not read")
RUN_BYTES = Limit(200 * _MB, "bytes in a run file", "measure in several shorter runs")
LOG_BYTES = Limit(4000 * _MB, "bytes in a log", "split it between lines")
LINE_BYTES = Limit(64 * _MB, "bytes in one line or JSON document", "write one record on each line")
NESTING = Limit(50, "levels of nesting", "check its brackets and indentation")
SPAN_NESTING = Limit(1000, "OpenTelemetry spans around one span", "check what sets their parents")

STEPS = Limit(10_000, "steps", "split the task")
ACTIONS = Limit(10_000, "actions in an episode", "split the task")
VARIANTS = Limit(1000, "variants", "split the scenario, or sweep the input that differs")
MERGED_VALUES = Limit(500_000, "values over all variants", "predict fewer variants at once")
EPISODES = Limit(1_000_000, "episodes", "ask for fewer")
SIMULATED_ACTIONS = Limit(500_000_000, "actions to simulate", "ask for fewer episodes, variants or points")
FRAMES = Limit(10_000, "screenshots in one stable-frames wait", "raise every_s or lower cap_s")
REPEATS = Limit(10_000, "repeats or pairs", "ask for fewer")

AXES = Limit(10, "inputs to vary", "sweep fewer at once")
GRID_POINTS = Limit(2_000_000, "grid points over all variants", "lower a COUNT")
SIMULATED_POINTS = Limit(20_000, "points to simulate one by one, outside the closed form", "lower a COUNT")
SIMULATED_VALUES = Limit(5_000_000, "values of the scenario, counted at each simulated point", "lower a COUNT")
COMPARED_VARIANTS = Limit(100, "variants to compare in pairs", "compare fewer at once")
TRIALS = Limit(200_000, "lines in a CSV", "score it in parts")
COLUMNS = Limit(1000, "columns in a CSV", "leave out those that are not read")
