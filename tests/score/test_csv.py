import csv
import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from costmodel import api
from costmodel._score.from_csv import read_csvs
from tests.logs.builders import real_logs
from tests.score.builders import scored, warned

COLUMNS = ["driver", "task", "trial", "completed", "time_s", "cost_usd"]
HEADER = ",".join(COLUMNS) + "\n"
STYLES = st.fixed_dictionaries(
    {
        "delimiter": st.sampled_from(",;\t"),
        "decimal": st.sampled_from(".,"),
        "truths": st.sampled_from([("true", "false"), ("TRUE", "FALSE"), ("yes", "no"), ("1", "0")]),
        "mark": st.sampled_from(["", "\ufeff"]),
        "title": st.sampled_from(["", 'Results; by driver, "task\n\n']),
        "case": st.sampled_from([str, str.upper, lambda name: name.replace("_", " ").title()]),
        "ending": st.sampled_from(["\n", "\r\n", "\n\n", "\r"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    }
)
PLAIN = {"delimiter": ",", "decimal": ".", "truths": ("true", "false"), "mark": "", "title": "", "case": str}
PLAIN |= {"ending": "\n", "quoting": csv.QUOTE_MINIMAL}


def saved(path, rows, style):
    def spelt(value):
        if isinstance(value, bool):
            return style["truths"][not value]
        return str(value).replace(".", style["decimal"]) if isinstance(value, float) else value

    out = io.StringIO()
    writer = csv.writer(out, delimiter=style["delimiter"], lineterminator=style["ending"], quoting=style["quoting"])
    writer.writerows([map(style["case"], COLUMNS), *(map(spelt, row) for row in rows)])
    path.write_bytes((style["mark"] + style["title"] + out.getvalue()).encode())
    return path


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("csv") / "trials.csv"


NAMES = st.text('ab,;"é', min_size=1, max_size=4)
AMOUNTS = st.none() | st.integers(1, 10**7).map(lambda number: number / 1000)


@given(st.lists(st.tuples(NAMES, st.none() | st.booleans(), AMOUNTS, AMOUNTS), max_size=8), STYLES)
def test_trials_come_back_however_they_were_saved(scratch, trials, style):
    trials = [("first", True, 1.5, 0.25), *trials]
    rows = [("d", task, number, *rest) for number, (task, *rest) in enumerate(trials)]
    (variant,) = read_csvs([saved(scratch, rows, style)]).variants
    assert [(each.task, each.checks["completed"], each.time_s, each.cost_usd) for each in variant.trials] == trials


@given(st.lists(st.lists(st.text('01.,;"-e$ \x00', max_size=4), min_size=1, max_size=3), max_size=3))
def test_damaged_lines_are_scored_or_refused_with_the_files_name(scratch, lines):
    scratch.write_text(HEADER + "\n".join(f"a,x,{number}," + ",".join(cells) for number, cells in enumerate(lines)))
    try:
        assert "Completed" in api.score(scratch).render()
    except api.InputError as error:
        assert str(scratch) in str(error)


@pytest.mark.parametrize(
    ("lines", "time_s"),
    [
        ("a;x;1;1;1,234;0,5", 1.234),
        ("a;x;1;1;1.234;0,5", 1234),
        ("a;x;1;1;1.234;0.5", 1.234),
        ("a;x;1;1;1.234,5;", 1234.5),
        ("a;x;1;1;1\u00a0234,5;", 1234.5),
        ("a;x;1;1;250 ms;$0,5", 0.25),
    ],
)
def test_the_decimal_mark_is_the_one_that_the_file_shows(write, lines, time_s):
    assert scored(write("t.csv", HEADER.replace(",", ";") + lines))["variants"]["a"]["time_s"] == time_s


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + 'a,x,1,1,"1,234",1', "line 2: time_s is 1,234; that could mark thousands or decimals"),
        (HEADER + "a,x,1,1,7,5,0,25", "line 2: has 8 cells under a header of 6; put quotes"),
        ("Title\n\n" + HEADER + "\na,x,1,maybe,1,1", "line 5: completed is maybe; give true or false"),
        (HEADER + "a,x,1,0.5,1,1", "line 2: completed is 0.5"),
        (HEADER + "a,x,1,1,-3,1", "line 2: time_s is -3; give seconds"),
        (HEADER + "a,x,1,1,1,€2", "line 2: cost_usd is €2; give US dollars"),
        (HEADER + "a,x,1,1,1,1\nTotal,,,1,1,1", "line 3: task is empty; give one, or delete the line"),
        (HEADER + "a,x,1,1,1,1\na,x,1,0,1,1", "line 3: trial is 1; line 2 has that trial"),
        (HEADER + 'a,"x,1,1,1,1\na,x,2,1,1,1', "line 2: not valid CSV"),
        ("driver,task,trial,success\na,x,1,1", "line 1: the header has no completed"),
        ("driver,task,trial,completed,Completed\na,x,1,1,0", "the column completed is given twice"),
        (HEADER, "nothing under it"),
        ("", "is empty"),
    ],
)
def test_a_refusal_names_the_line_the_value_and_the_fix(write, text, message):
    with pytest.raises(api.InputError, match=re.escape(message)):
        api.score(write("t.csv", text))


def test_another_encoding_exits_2(cli, tmp_path):
    (tmp_path / "t.csv").write_text(HEADER, encoding="utf-16")
    assert "save it as CSV UTF-8" in cli("score", "t.csv", expect=2).stderr


def test_a_misspelt_rule_and_a_short_line_are_not_passed_over_in_silence(write):
    data = scored(write("t.csv", "driver,task,trial,completed,undisturbd,time_s\na,x,1,1,0,3\nA,x,2,1\n"))
    assert warned(data, "undisturbd (did you mean undisturbed?)")
    assert warned(data, "1 line ends early, first line 3")
    assert warned(data, "the driver A is taken to be a")


def test_what_cannot_be_seen_does_not_make_another_driver(write):
    lines = [f"{name},x,{number},1,," for number, name in enumerate(["a", "a\x00", "\x1b[32ma\x1b[0m", "\uff41"])]
    assert scored(write("t.csv", HEADER + "\n".join(lines)))["variants"]["a"]["trials"] == 4


def test_the_real_browser_trials_agree_with_pandas():
    import pandas as pd

    path = real_logs() / "browser-trials.csv"
    sums = pd.read_csv(path).groupby("driver")[["completed", "time_s", "cost_usd"]].sum()
    variants = scored(path)["variants"]
    assert len(variants) == 7
    for name, (passed, time_s, cost_usd) in sums.iterrows():
        figures = [variants[name][key] for key in ("passed", "trials", "time_per_success_s", "cost_per_success_usd")]
        assert figures == pytest.approx([passed, 80, time_s / passed, cost_usd / passed])
    assert max(map(len, api.score(path).render().splitlines())) <= 80


def test_the_real_browser_trials_score_the_same_from_a_european_spreadsheet(scratch):
    with (real_logs() / "browser-trials.csv").open(newline="") as file:
        rows = [(*row[:3], row[3] == "true", float(row[4]), float(row[5])) for row in list(csv.reader(file))[1:]]
    european = {"delimiter": ";", "decimal": ",", "truths": ("TRUE", "FALSE"), "mark": "\ufeff", "case": str.upper}
    plain = scored(saved(scratch, rows, PLAIN))
    assert scored(saved(scratch, rows, PLAIN | european | {"title": "Trials;;\n", "ending": "\r\n\r\n"})) == plain
