"""Replaying a bundled task on a bundled driver, beside the page, so that the page stays alive meanwhile."""

import re
import shlex
import threading
from collections.abc import Callable, Sequence

import streamlit as st

from costmodel import api
from costmodel._dashboard import display, sources
from costmodel._dashboard.sources import Source

_WAITS = ("none", "until", "fixed:0.5", "fixed:1", "fixed:2", "arc", "cua", "phoneshell")
_JOB = "replay job"
_POLL_S = 0.5
_PLACE = re.compile(r"\[(\d+)/(\d+)\](?:.*?: step (\d+) of (\d+))?")
_one_at_a_time = threading.Lock()
"""Two replays would slow each other, and so spoil both measurements."""


class _Job(threading.Thread):
    def __init__(self, task: Source, driver: Source, waits: Sequence[str], think_s: float, number: int) -> None:
        super().__init__(name="costmodel-dashboard-replay")
        self._task, self._driver, self._waits, self._think_s = task, driver, waits, think_s
        self.source = sources.new_source([f"{task.name}-{driver.name}-{number}.jsonl"], "replayed")
        self.line, self.share = "Starting", 0.0
        self.stopping = self.measured = False
        self.problem: str | None = None

    def run(self) -> None:
        try:
            api.replay(
                self._task.paths[0],
                driver=self._driver.paths[0],
                wait=self._waits,
                think=self._think_s,
                out=self.source.paths[0],
                progress=self._progress,
            )
            self.measured = True
        except Exception as error:  # a thread has nobody else to tell
            self.problem, self.measured = str(error), bool(getattr(error, "partial", None))
        finally:
            _one_at_a_time.release()

    def _progress(self, text: str, lasting: bool) -> None:
        if self.stopping or not threading.main_thread().is_alive():
            raise api.DriverError("stopped on request")
        self.line = text
        if place := _PLACE.match(text):
            episode, episodes, step, steps = (int(each or 0) for each in place.groups())
            self.share = max(self.share, (episode - 1 + (lasting or step / (steps + 1))) / episodes)


def panel() -> None:
    """Only the button starts a replay: none of these choices is read from the URL."""
    tasks, drivers = sources.titled("task"), sources.titled("driver")
    task = st.selectbox("Task", tasks, [*tasks].index("demo"), key="replay task")
    driver = st.selectbox("Driver", drivers, [*drivers].index("browser"), key="replay driver")
    waits = st.multiselect("Waits", _WAITS, _WAITS[:2], key="replay waits")
    think_s = st.number_input("Scripted think time (s a call)", 0.0, 10.0, 1.0, 0.25, key="replay think")
    flags = [word for wait in waits for word in ("--wait", wait)]
    words = ["costmodel", "replay", task, "--driver", driver, *flags, "--think", f"{think_s:g}"]
    display.note(f"{tasks[task].label}. This starts the driver on this machine, as does:\n{shlex.join(words)}")
    if st.button("Replay", type="primary", disabled=not waits or _JOB in st.session_state):
        if _one_at_a_time.acquire(blocking=False):
            number = len(sources.own("run")) + 1
            st.session_state[_JOB] = _Job(tasks[task], drivers[driver], waits, think_s, number)
            st.session_state[_JOB].start()
            st.rerun()
        else:
            display.error("Another replay is running, and two would slow each other. Try again when it has ended.")


def collect(open_run: Callable[[str], None]) -> None:
    """Opens the run of a replay that has ended, and says so if it did not finish."""
    job: _Job | None = st.session_state.get(_JOB)
    if job and not job.is_alive():
        del st.session_state[_JOB]
        if job.problem:
            tell = display.warning if job.stopping else display.error
            tell(f"The replay did not finish. {job.problem}")
        if job.measured:
            sources.own("run")[job.source.name] = job.source
            open_run(job.source.name)


def progress() -> None:
    if _JOB in st.session_state:
        _watch(st.session_state[_JOB])


@st.fragment(run_every=_POLL_S)
def _watch(job: _Job) -> None:
    if not job.is_alive():
        st.rerun()
    with st.container(border=True):
        st.progress(job.share)
        display.note("Stopping after this step" if job.stopping else job.line)
        st.button("Stop the replay", on_click=setattr, args=(job, "stopping", True), disabled=job.stopping)
