import csv
import io
import re
from html.parser import HTMLParser

import pytest

from costmodel import api
from costmodel._inputs.bundled import DATA
from costmodel._show.document import Note
from costmodel._show.page import as_fragment

NAMES = [
    "<script>alert(1)</script>",
    r"$\frac{a$ and $b$",
    "_hidden",
    "ドライバー",
    "=1+1 #24292f 0.12345",
    "long" * 100,
]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = [], [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, text):
        if text.strip():
            self.texts.append((self.tags[-1], text))

    def within(self, tag):
        return [text for own, text in self.texts if own == tag]


def named(names):
    model = {"latency_s": 1, "output_tokens": 10, "prices": {"input": 1, "output": 1}}
    return api.report({"title": names[0], "task": {"actions": 1}, "model": model, "variants": dict.fromkeys(names)})


@pytest.mark.parametrize(
    ("command", "answer", "basis"),
    [
        (["report", "arc-vs-cua"], "arc is the fastest, and cua-blind the cheapest", "fitted"),
        (["profile", DATA / "runs" / "demo-browser.jsonl"], "Fastest in this run", "scripted"),
        (["score", "hunch"], "Hunch leads, with 98.1% (53 of 54", "reported"),
        (["compare", DATA / "runs" / "regress" / "cua-0.34-to-0.37.jsonl"], "takes 17% more device time", "measured"),
    ],
    ids=["report", "profile", "score", "compare"],
)
def test_a_page_stands_alone_with_its_answer_first_and_its_inputs_last(command, answer, basis):
    html = getattr(api, command[0])(command[1]).render("html")
    page = Page(html)
    assert answer in page.within("p")[0]
    assert page.tags.index("section") < page.tags.index("table") < page.tags.index("svg")
    assert page.within("caption")[-1] == "Inputs"
    assert basis in page.within("td")
    assert not {"script", "link", "img", "image", "iframe"} & set(page.tags)
    assert html.isascii()
    assert not re.search(r"https?:|@import|url\((?!#)", html)
    ids = [value for name, value in page.attributes if name == "id"]
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'(?:href="|url\()#([\w-]+)', html)) <= set(ids)


def test_names_stay_text_in_a_page_and_in_its_charts():
    page = Page(named(NAMES).render("html"))
    assert "script" not in page.tags
    assert page.within("h1") == NAMES[:1]
    assert set(NAMES) <= set(page.within("td"))
    # Once on the axis of each of two charts, and once in the legend of each of three.
    assert [page.within("text").count(name) for name in NAMES[:-1]] == [5] * 5
    assert max(map(len, page.within("text"))) < 70


def test_a_figure_draws_dollar_signs_as_they_are_and_is_kept_from_pyplot():
    figure = named(NAMES[1:3]).plot("cost_growth")
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert [text.get_text() for text in figure.legends[0].get_texts()] == NAMES[1:3]
    assert figure.canvas.manager is None


def test_a_name_cannot_become_a_formula_in_a_spreadsheet():
    names = [row["name"] for row in csv.DictReader(io.StringIO(named(["=1+1", "@SUM(A1)"]).render("csv")))]
    assert names == ["'=1+1", "'@SUM(A1)"]


def test_a_page_carries_its_warnings():
    page = Page(api.report({"task": {"actions": 0}, "model": {"latency_s": 0}}).render("html"))
    assert page.within("li") == ["the cost is unknown: give model.name or model.prices"]


def test_text_formats_and_a_notebooks_tables_work_out_no_chart(monkeypatch):
    monkeypatch.delattr(api.Result, "_charts")
    report = api.report("arc-vs-cua")
    assert all("arc" in report.render(format) for format in ("table", "json", "csv", "markdown"))
    assert "243,250" in Page(report._repr_html_()).within("td")


def test_a_variant_is_not_called_faster_for_failing():
    variants = {"old": {"driver": {"act_s": 1}}, "new": {"driver": {"act_s": 0}, "task": {"success_rate": 0.25}}}
    model = {"latency_s": 1, "output_tokens": 1, "prefix_tokens": 0}
    driver = {"returns_state": True, "observation_tokens": 1}
    page = api.report({"task": {"actions": 1}, "model": model, "driver": driver, "variants": variants}).render("html")
    # 2 s a try and four tries a success, against 3 s.
    assert float(re.search(r"For each success.*?new takes ([\d.]+)", page)[1]) == pytest.approx(8 / 3, rel=0.06)


def test_what_a_note_has_between_backticks_is_code_and_stays_text():
    assert "<p>Type <code>&lt;b&gt;</code> here</p>" in as_fragment([Note("Type `<b>` here")])
