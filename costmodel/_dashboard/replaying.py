"""Replaying a bundled task on a bundled driver, beside the page, so that the page stays alive meanwhile."""

import re
import shlex
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import streamlit as st

from costmodel import api
from costmodel._dashboard import display, links, sources, url
from costmodel._dashboard.choices import WAITS
from costmodel._dashboard.sources import Source
from costmodel.api._replayable import usable_waits

_POLL_S = 0.5
_PLACE = re.compile(r"\[(\d+)/(\d+)\](?:.*?: step (\d+) of (\d+))?")
_one_at_a_time = threading.Lock()
"""Two replays would slow each other, and so spoil both measurements."""


class ReplayJob(threading.Thread):
    """It belongs to the visitor and not to the tab, so a reload finds it, and then its run."""

    def __init__(self, task: str, driver: str, waits: Sequence[str], think_s: float, repeat: int) -> None:
        super().__init__(name="costmodel-dashboard-replay")
        self._task, self._driver = sources.titled("task")[task], sources.titled("driver")[driver]
        self._waits, self._think_s, self._repeat = waits, think_s, repeat
        self._visitor = sources.visitor()
        self.source: Source | None = None
        self.line, self.share, self.stopping = "Starting", 0.0, False
        self.problem: str | None = None

    def run(self) -> None:
        try:
            with tempfile.TemporaryDirectory(prefix=display.FOLDER_PREFIX) as folder:
                out = Path(folder, f"{self._task.name}-{self._driver.name}.jsonl")
                if self._measure(out):
                    source = replace(sources.new_source([(out.name, out.read_bytes())]), replayed=True)
                    self.source = self._visitor.keep(source)
        finally:
            _one_at_a_time.release()

    def _measure(self, out: Path) -> bool:
        """Whether anything was measured."""
        try:
            api.replay(
                self._task.path,
                driver=self._driver.path,
                wait=self._waits,
                think=self._think_s,
                repeat=self._repeat,
                out=out,
                progress=self._progress,
            )
        except Exception as error:  # a thread has nobody else to tell
            self.problem = str(error)
            return bool(getattr(error, "partial", None))
        return True

    def _progress(self, text: str, lasting: bool) -> None:
        if self.stopping or not threading.main_thread().is_alive():
            raise api.DriverError("stopped on request")
        self.line = text
        if place := _PLACE.match(text):
            episode, episodes, step, steps = (int(each or 0) for each in place.groups())
            self.share = max(self.share, (episode - 1 + (lasting or step / (steps + 1))) / episodes)


@cache
def _drivers(task: str) -> dict[str, list[str]]:
    """Those that can take the task on this machine, each with the waits that it can do."""
    path = sources.titled("task")[task].path
    found = {name: usable_waits(path, driver.path, WAITS) for name, driver in sources.titled("driver").items()}
    return {name: waits for name, waits in found.items() if waits}


def panel() -> None:
    if (group := st.expander("Replay a task now", key="replay panel", on_change="rerun")).open:
        with group:
            _choices()


def _choices() -> None:
    """Only the button starts a replay: none of these choices is read from the URL."""
    tasks = [task for task in sources.titled("task") if _drivers(task)]
    task = st.selectbox("Task", tasks, tasks.index("demo"), key="replay task")
    drivers = _drivers(task)
    about = "Those that are installed and can take this task. costmodel doctor says how to get the others."
    driver = st.selectbox(
        "Driver", sorted(drivers, key=lambda name: name != "browser"), key="replay driver", help=about
    )
    waits = st.multiselect("Waits", drivers[driver], ["none", "until"], key="replay waits")
    think_s = st.number_input("Scripted think time (s a call)", 0.0, 10.0, 1.0, 0.25, key="replay think")
    repeat = st.number_input("Repeats", 1, 20, 1, key="replay repeat", help="A comparison needs two or more.")
    flags = [*(word for wait in waits for word in ("--wait", wait)), "--think", f"{think_s:g}", "--repeat", str(repeat)]
    command = shlex.join(["costmodel", "replay", task, "--driver", driver, *flags])
    display.note(f"{sources.titled('task')[task].label}. This starts the driver on this machine, as does:\n{command}")
    if st.button("Replay", type="primary", disabled=not waits or bool(sources.visitor().replay)):
        if _one_at_a_time.acquire(blocking=False):
            job = ReplayJob(task, driver, waits, think_s, repeat)
            job.start()
            sources.visitor().replay = job
            url.put({"page": "runs"})
            st.rerun()
        display.error("Another replay is running, and two would slow each other. Try again when it has ended.")


def report() -> None:
    """On every page: a replay's progress, and then how it ended. Runs opens its run."""
    if (job := sources.visitor().replay) is None:
        return
    if job.is_alive():
        with display.messages():
            _watch(job)
        return
    sources.visitor().replay = None
    if job.problem:
        tell = display.warning if job.stopping else display.error
        tell(f"The replay did not finish. {job.problem}")
    if job.source and url.page() == "runs":
        url.put(links.to_run(job.source.name))
    elif job.source:
        display.messages().info(display.literal(f"The replay has ended. {job.source.label} is among your files."))


@st.fragment(run_every=_POLL_S)
def _watch(job: ReplayJob) -> None:
    if not job.is_alive():
        st.rerun()
    with st.container(border=True):
        st.progress(job.share)
        display.note("Stopping after this step" if job.stopping else job.line)
        st.button("Stop the replay", on_click=setattr, args=(job, "stopping", True), disabled=job.stopping)
