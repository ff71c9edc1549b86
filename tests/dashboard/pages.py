"""The dashboard under Streamlit's AppTest, read as a visitor would read it."""

import html
import json
import re
import shlex
from urllib.parse import parse_qs

from streamlit.testing.v1 import AppTest

from costmodel._inputs.bundled import ROOT
from tests.logs.builders import prompt, reply, result


def log(steps, ids="m", think_s=2, looks=False):
    """A step is a model call and 1 s of a tool. A last call answers. With `looks`, every other step only looks."""
    lines, step_s = [prompt(0)], think_s + 1
    for step in range(steps):
        call, tool = f"{ids}{step}", f"mcp__web__browser_{'snapshot' if looks and step % 2 else 'click'}"
        asked = reply(step_s * step + think_s, call, tool, input=2000 + 500 * step, output=10)
        lines += [asked, result(step_s * (step + 1), call)]
    lines.append(reply(step_s * steps + think_s, f"{ids}end", input=2000 + 500 * steps, output=10))
    return "\n".join(map(json.dumps, lines))


def _words(markup):
    return html.unescape(re.sub(r"<[^>]+>", "", markup)).strip()


class Page:
    def __init__(self, query=""):
        self.app = AppTest.from_file(str(ROOT / "app.py"), default_timeout=120)
        self.app.query_params.update(parse_qs(query))
        self.app.run()

    @property
    def markup(self):
        return "\n".join(each.value for each in self.app.html)

    @property
    def text(self):
        return _words(re.sub(r"(?s)<(style|script)>.*?</\1>", "", self.markup.replace("</", " </")))

    @property
    def answers(self):
        return [_words(each) for each in re.findall(r'<p class="answer">(.*?)</p>', self.markup)]

    @property
    def findings(self):
        return [_words(each) for each in re.findall(r'<p class="finding">(.*?)</p>', self.markup)]

    @property
    def charts(self):
        return [_words(each) for each in re.findall(r'<p class="chart-title">(.*?)</p>', self.markup)]

    @property
    def messages(self):
        assert not self.app.exception
        return [each.value for each in (*self.app.error, *self.app.warning)]

    @property
    def url(self):
        return {key: value[0] if len(value) == 1 else value for key, value in self.app.query_params.items()}

    def table(self, number=0):
        """By the first cell of each row, and then by the column's title."""
        table = re.findall(r"(?s)<table>.*?</table>", self.markup)[number]
        head, *rows = (
            [_words(cell) for cell in re.findall(r"(?s)<t[hd][ >].*?</t[hd]>", row)]
            for row in re.findall(r"(?s)<tr>.*?</tr>", table)
        )
        return {row[0]: dict(zip(head, row, strict=True)) for row in rows}

    def widget(self, name):
        made = self.app.session_state["tab"].widgets.get(name)
        return self.app.get_by_key(made.key if made else name)

    @property
    def command(self):
        """The words of the first, after `costmodel`."""
        return shlex.split(self.app.code[0].value, comments=True)[1:]

    def set(self, name, value):
        self.widget(name).set_value(value).run()
        return self

    def click(self, label):
        (button,) = (each for each in self.app.button if each.label == label)
        button.click().run()
        return self

    def upload(self, *files, box=0):
        """Each file's name, and then its content."""
        contents = (each if isinstance(each, bytes) else each.encode() for each in files[1::2])
        given = [(name, each, "application/octet-stream") for name, each in zip(files[::2], contents, strict=True)]
        self.app.file_uploader[box].set_value(given).run()
        return self

    def open(self, panel):
        self.app.session_state[panel] = True
        self.app.run()
        return self

    @property
    def visitor(self):
        return self.app.session_state["visitor"]
