"""What a task can name on a page, and what counts as shown there, on each real web driver."""

import json
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from costmodel import api
from costmodel._drivers.actions.elements import CONTROLS, Expect, Target, squashed
from costmodel._drivers.actions.navigate import Navigate
from costmodel._drivers.base import Aimed
from costmodel._drivers.driver_file import load_driver
from costmodel._drivers.launch import launch
from costmodel._drivers.processes import family
from costmodel._inputs.errors import Refused
from costmodel._replay.apps import Apps
from costmodel._replay.task import Step, load_task, task_at
from costmodel._replay.untimed import StepFailed, UntimedSession, missing_target
from costmodel._replay.worker import run_on_worker
from costmodel._waits.clock import RealClock

pytestmark = pytest.mark.live
HERE = Path(__file__).parent
DRIVERS = ["browser", "playwright-mcp", "chrome-devtools-mcp", "agent-browser"]
CLICKS = {
    "create": "Create",
    "split": {"role": "button", "name": "Rename"},
    "add": {"role": "button", "name": "Add"},
    "share": "Share",
    "ligature": {"role": "button", "name": "archive"},
    "pin": {"role": "button", "name": "Pin"},
    "card": {"role": "link", "name": "Spring sale Ends soon"},
    "headline": "News",
    "tab": {"role": "tab", "name": "Drafts 2"},
    "summary": "More options",
    "slotted": {"role": "button", "name": "Send"},
    "box": {"role": "checkbox", "name": "Subscribe"},
    "delete bob": {"name": "Delete", "inside": "Bob"},
    "tick ada": {"role": "checkbox", "name": "Choose", "inside": "Ada King"},
    "close shipping": {"role": "button", "name": "Close", "inside": "Shipping"},
    "drop milk": {"role": "button", "name": "Drop", "inside": "Milk"},
}
UNSEEN = [
    *("Saved", "Twice faded", "Slid away", "Collapsed", "Far left", "Shrunk", "No ink", "ghost", "Settings", "Phantom"),
    {"role": "status"},
    {"role": "button", "name": "Undo"},
    {"role": "dialog", "name": "Drawer"},
    {"role": "heading", "name": "Report"},
]
SEEN = [
    *("Before after", "Report", "shouted", "Gradient", "Down the list", "Escaped", "Framed", "Below the fold"),
    {"role": "button", "name": "Settings"},
    {"role": "checkbox", "name": "Styled", "checked": True},
    {"role": "combobox", "value": "Small"},
]


@asynccontextmanager
async def opened(driver, task):
    spec, clock = load_driver(driver), RealClock()
    if "settle" in spec.file.options:
        spec = spec.with_options({"settle": False})
    with family() as processes:
        async with (
            launch(spec, processes, 60, clock) as started,
            Apps(task, processes, print).fresh(processes, False) as app,
            started.open(app.running) as session,
        ):
            yield session, UntimedSession(session, spec, task, app, clock), app.running.url


@pytest.mark.parametrize("driver", DRIVERS)
def test_controls_go_by_the_names_that_a_person_gives_them_and_only_what_is_seen_is_shown(driver, write):
    task = load_task(write("task.yaml", json.dumps({"app": {"page": str(HERE / "controls.html")}})), needs_steps=False)

    async def try_both_pages():
        async with opened(driver, task) as (session, untimed, url):
            for heard, target in CLICKS.items():
                if (driver, heard) == ("agent-browser", "summary"):
                    assert not Target(name=target).matches((await session.tree()).elements)
                    continue
                if driver == "agent-browser" and heard in ("slotted", "box"):
                    with pytest.raises(Refused, match=r"is covered by <em>|is not visible"):
                        await untimed.take(Step.parse({"click": target}, "step"))
                    continue
                await untimed.take(Step.parse({"click": target, "expect": f"[{heard}]"}, "step"))
            with pytest.raises(StepFailed, match=r'inside: "Ada King" \(or nth: 1\), inside: "Bob Ray" \(or nth: 2\)'):
                await untimed.take(Step.parse({"click": "Delete"}, "step"))
            seen, no_button = await session.tree(), Step.parse({"click": {"name": "Delete", "inside": "Cy"}}, "step")
            await seen.look_for(no_button.action.targets)
            assert 'no element "Delete" inside "Cy"' in missing_target(no_button.action, seen)
            assert [each.name for each in seen.elements if each.disabled] == ["Publish"]

            await session.act(Aimed(Navigate(value=url.replace("controls", "unseen"))))
            await untimed.confirm([Expect(text="Framed")], "the page never came", 15)
            seen = await session.tree()
            listed = [each for each in map(Expect.model_validate, UNSEEN) if each.holds(seen.elements)]
            assert len(listed) >= len(UNSEEN) - 1
            assert [str(each) for each in listed if await seen.shows(each)] == []
            assert all([await seen.shows(each.model_copy(update={"absent": True})) for each in listed])
            assert [each for each in SEEN if not await seen.shows(Expect.model_validate(each))] == []
            assert Target(name="Undo").matches(seen.targets)

    run_on_worker(try_both_pages)


def test_a_toast_that_is_there_all_along_counts_only_once_it_shows(write):
    write(
        "page.html",
        """<button onclick="setTimeout(() => toast.style.opacity = 1, 1500)">Save</button>
        <p id="toast" style="opacity: 0">Saved</p>""",
    )
    task = write("task.yaml", "app: {page: page.html}\nsteps:\n  - {click: Save, expect: Saved}\n")
    result = api.replay(task, wait=["none", "until"], think=0.2, set={"agent.second_looks": 50})
    assert result.failed == 0
    assert not any("already holds" in warning for warning in result.warnings)
    looks = result.spans.query("kind == 'observe'").groupby("variant")["outcome"].agg(list)
    assert (looks["none"][0], looks["none"][-1], looks["until"]) == ("stale", "fresh", ["fresh"])
    assert result.spans.query("kind == 'wait' and variant == 'until'")["duration_s"].max() > 1


async def _compare_names(session):
    """Chromium leaves out what is hidden from a screen reader, and Playwright what has no box."""
    tree = await (await session.page.context.new_cdp_session(session.page)).send("Accessibility.getFullAXTree")
    nodes = [node for node in tree["nodes"] if not node["ignored"]]
    theirs = {(node["role"]["value"], node.get("name", {}).get("value", "")) for node in nodes}
    named = [(role, name) for role, name in theirs if role in (*CONTROLS, "heading") and squashed(name)]
    ours = (await session.tree()).elements
    assert named
    return [(role, name) for role, name in named if not Expect(role=role, name=name).holds(ours)]


@pytest.mark.parametrize(
    "name",
    ["controls.html", "django-add", "datasette-query", "tiddlywiki-settings", "node-red-flows", "jupyterlab-console"],
)
def test_each_control_has_the_name_that_chromium_gives_it(name):
    task = task_at((HERE / name).as_uri()) if name.endswith(".html") else load_task(name)

    async def compare():
        async with opened("browser", task) as (session, untimed, _):
            await untimed.await_app()
            await untimed.set_up()
            for step in task.steps[:2]:
                await untimed.take(step)
            await untimed.steady(0.5)
            assert await _compare_names(session) == []

    run_on_worker(compare)
