"""Real desktop apps from Debian, what is done in each by xdotool, and a film of the screen to judge waits by.

A look is *stale* if it, or any later frame, differs from the last frame in over 0.5% of the screen. A pixel differs
if its green is over 12 levels away. Each action is filmed for 2 s, and for at least 1 s after its wait. The app is
*ready* from the first moment at which a look would not be stale.

`python -m benchmarks.desktop_apps FOLDER [APP...]` adds a row for each action to `desktop.csv` there, which
`costmodel suite FOLDER` judges. By default it measures the held-out apps. It installs those that are missing.
"""

import csv
import mmap
import os
import shlex
import struct
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from costmodel import api
from costmodel._drivers.processes import Family, family
from costmodel._install import apt_install
from costmodel._replay.desktop import start_desktop

STALE_SHARE, GREY_LEVELS = 0.005, 12
FILM_S, AFTER_WAIT_S = 2.0, 1.0
WIDTH, HEIGHT = 1280, 800
_FRAME_S = 0.01
_TEXT = "".join(f"def step_{n}(page):\n    return page.click('#row-{n}')  # opens row {n}\n\n" for n in range(120))
_TABLE = "".join(f"{n},{n * n},row {n},{n % 7}\n" for n in range(1, 400))
_NO_TIPS = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Common/Misc"><prop oor:name="ShowTipOfTheDay"><value>false</value></prop></item>
<item oor:path="/org.openoffice.Office.Common/Misc"><prop oor:name="FirstRun"><value>false</value></prop></item>
<item oor:path="/org.openoffice.Setup/Product"><prop oor:name="ooSetupLastVersion"><value>99.9</value></prop></item>
</oor:items>"""


class App(NamedTuple):
    package: str
    toolkit: str
    command: str
    actions: str
    """Arguments of xdotool, with semicolons between. `at X Y` is short for a click there."""

    def commands(self) -> list[list[str]]:
        actions = [shlex.split(each) for each in self.actions.split(";")]
        return [["mousemove", *words[1:], "click", "1"] if words[0] == "at" else words for words in actions]


DEVELOPMENT = {
    "Writer": App(
        "libreoffice-writer",
        "VCL",
        "soffice --norestore --nologo --writer",
        "type 'Minutes of the meeting'; key ctrl+a; key ctrl+b; key ctrl+e; key End Return; key ctrl+F12; key Return;"
        "type cell; key ctrl+h; key Escape; key alt+o; key h; key Escape; key F11; key ctrl+F5; key ctrl+o; key Escape;"
        "key ctrl+z; key ctrl+f; key Escape",
    ),
    "GIMP": App(
        "gimp",
        "GTK 2",
        "gimp --no-splash",
        "key ctrl+n; key Return; key ctrl+comma; key ctrl+a; key r; key plus; key minus; key ctrl+shift+n; key Return;"
        "key p; at 640 400; key ctrl+z; key alt+r; key Escape; key ctrl+o; key Escape; key ctrl+period; key t;"
        "key ctrl+shift+e; key Escape",
    ),
    "Mousepad": App(
        "mousepad",
        "GTK 3",
        "mousepad steps.py",
        "key Next; key ctrl+a; key ctrl+Home; key ctrl+f; type click; key Escape; key ctrl+o; key Escape; key alt+v;"
        "key Escape; key ctrl+r; key Escape; key ctrl+n; type hello; mousemove 500 400 click 3; key Escape",
    ),
    "FeatherPad": App(
        "featherpad",
        "Qt 5",
        "featherpad steps.py",
        "key Next; key ctrl+a; key ctrl+Home; key ctrl+f; type click; key Return; key ctrl+o; key Escape; key alt+e;"
        "key Escape; key ctrl+shift+p; key Escape; key ctrl+n; type hello; mousemove 500 400 click 3; key Escape",
    ),
    "Calc": App(
        "libreoffice-calc",
        "VCL",
        "soffice --norestore --nologo --calc --infilter=CSV:44,34,76 table.csv",
        "at 300 300; key Next; key ctrl+Home; key ctrl+a; key ctrl+b; key ctrl+1; key Escape; at 600 300;"
        "type '=SUM(B1:B99)'; key Return; key ctrl+h; key Escape; key alt+d; key Escape; key Escape; key ctrl+F2;"
        "key Escape; mousemove 400 400 click 5; click 3; key Escape; key ctrl+z; key ctrl+p; key Escape; key ctrl+End",
    ),
    "Geany": App(
        "geany",
        "GTK 3",
        "geany --new-instance steps.py",
        "key Next; key ctrl+End; type 'import os'; key ctrl+a; key ctrl+Home; key ctrl+f; type click; key Return;"
        "key ctrl+h; key Escape; key ctrl+o; key Escape; key ctrl+alt+p; key Escape; key alt+d; key Escape;"
        "mousemove 700 300 click 5; click 3; key Escape; key ctrl+plus; key ctrl+l; key Escape; key ctrl+n; key ctrl+w",
    ),
    "Text Editor": App(
        "gnome-text-editor",
        "GTK 4",
        "gnome-text-editor --standalone steps.py",
        "key Next; key ctrl+End; type 'import os'; key ctrl+a; key ctrl+Home; key ctrl+f; type click; key Return;"
        "key Escape; key ctrl+h; key Escape; key F10; key Escape; key ctrl+plus; key ctrl+0; mousemove 600 400 click 5;"
        "click 3; key Escape; key ctrl+t; type hello; key ctrl+comma; key Escape; key ctrl+question; key Escape",
    ),
}
HELD_OUT = {
    "Impress": App(
        "libreoffice-impress",
        "VCL",
        "soffice --norestore --nologo --impress",
        "key Escape; at 640 300; type Results; key Escape; key Escape; key ctrl+m; at 640 450; type 'First point';"
        "key Return; key ctrl+a; key ctrl+b; key Escape; key Escape; key ctrl+h; key Escape; key alt+i; key Escape;"
        "key Escape; key Prior; key ctrl+z; key ctrl+s; key Escape; mousemove 640 650 click 3; key Escape",
    ),
    "Thunar": App(
        "thunar",
        "GTK 3",
        "thunar /usr/share",
        "key Next; key ctrl+2; key ctrl+1; key ctrl+l; type /usr/lib; key Return; key alt+Left; key alt+Up; key ctrl+a;"
        "key Escape; key ctrl+t; key ctrl+w; key alt+v; key Escape; key ctrl+plus; key ctrl+minus; key alt+Return;"
        "key Escape; key alt+Home; mousemove 900 600 click 3; key Escape; key ctrl+b; key ctrl+b; key alt+Left",
    ),
    "KolourPaint": App(
        "kolourpaint",
        "Qt 5",
        "kolourpaint",
        "mousemove 200 150 mousedown 1 mousemove 400 300 mouseup 1; key ctrl+i; key ctrl+z; key ctrl+e; key Escape;"
        "key ctrl+plus; key ctrl+minus; key ctrl+a; key ctrl+shift+a; key ctrl+r; key Escape; key alt+i; key Escape;"
        "key Escape; key ctrl+o; key Escape; key f; at 250 250; key ctrl+z; key ctrl+k; key Escape; key ctrl+h;"
        "key ctrl+shift+s; key Escape",
    ),
    "IDLE": App(
        "idle",
        "Tk",
        "idle steps.py",
        "key Next; key ctrl+End; type 'print(6 * 7)'; key ctrl+slash; key ctrl+Home; key ctrl+f; type click;"
        "key Return; key Escape; key ctrl+h; key Escape; key alt+g; key Escape; key alt+e; key Escape;"
        "mousemove 500 400 click 5; click 3;"
        "key Escape; key ctrl+o; key Escape; key ctrl+s; key F5; type 2**99; key Return",
    ),
    "Files": App(
        "nautilus",
        "GTK 4",
        "nautilus /usr/share",
        "key Next; key ctrl+1; key ctrl+2; key ctrl+l; type /usr/lib; key Return; key alt+Left; key alt+Up; key ctrl+a;"
        "key ctrl+t; key ctrl+w; key F10; key Escape; key ctrl+plus; key ctrl+minus; key ctrl+h; key ctrl+comma;"
        "key Escape; key alt+Home; mousemove 900 600 click 3; key Escape; key ctrl+question; key Escape; key alt+Left",
    ),
    "Gnumeric": App(
        "gnumeric",
        "GTK 3",
        "gnumeric --no-splash table.csv",
        "at 300 300; key Next; key ctrl+Home; key ctrl+a; key ctrl+b; key ctrl+1; key Escape; at 600 300;"
        "type '=SUM(B1:B99)'; key Return; key ctrl+h; key Escape; key alt+d; key Escape; mousemove 400 400 click 5;"
        "click 3; key Escape; key ctrl+z; key ctrl+o; key Escape; key ctrl+g; key Escape; key ctrl+End; key ctrl+i",
    ),
}


def xdotool(*words: str) -> None:
    subprocess.run(["xdotool", *words], check=True, timeout=60)


@contextmanager
def desktop() -> Iterator[Family]:
    """A private one, which this process is on too. Its server keeps the screen in a file for the camera."""
    with family() as everyone:
        start_desktop(everyone, ["-fbdir", str(everyone.scratch)])
        os.environ.update({name: everyone.env[name] for name in ("DISPLAY", "XAUTHORITY")})
        yield everyone


def open_app(app: App, everyone: Family) -> None:
    """Maximised, and at rest."""
    home = everyone.scratch / "home"
    (home / "steps.py").write_text(_TEXT)
    (home / "table.csv").write_text(_TABLE)
    (settings := home / ".config/libreoffice/4/user").mkdir(parents=True)
    (settings / "registrymodifications.xcu").write_text(_NO_TIPS)
    everyone.start(shlex.split(app.command), "app.log", cwd=home)
    camera, deadline_s = Camera(everyone), time.monotonic() + 60
    while subprocess.run(["xdotool", "getactivewindow"], capture_output=True).returncode:
        if time.monotonic() > deadline_s:
            raise SystemExit(f"{app.command} opened no window{everyone.log_tail('app.log')}")
        time.sleep(0.2)
    for step in ([], ["getactivewindow", "windowmove", "0", "0", "windowsize", "1276", "770"]):
        if step:
            xdotool(*step)
        while time.monotonic() < deadline_s:
            with camera.filming() as film:
                time.sleep(1.5)
            if film.ready_s() == film.frames[0][0]:
                break


Frame = NDArray[np.uint8]


class Film(NamedTuple):
    frames: list[tuple[float, Frame]]
    """Each that differs from the one before, with its time."""

    def ready_s(self, share: float = STALE_SHARE) -> float:
        last = self.frames[-1][1].astype(np.int16)
        for (_, frame), (next_s, _) in zip(self.frames[-2::-1], self.frames[::-1], strict=False):
            if np.mean(np.abs(last - frame) > GREY_LEVELS) > share:
                return next_s
        return self.frames[0][0]

    def frame_at(self, at_s: float) -> Frame:
        return next((frame for shown_s, frame in reversed(self.frames) if shown_s <= at_s), self.frames[0][1])


class Camera:
    """Reads the green of every other pixel of every other row."""

    def __init__(self, everyone: Family) -> None:
        with (everyone.scratch / "Xvfb_screen0").open("rb") as file:
            memory = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
        # An XWD file: a header that starts with its own size, 12 bytes for each colour, and the pixels.
        header = struct.unpack_from(">25I", memory)
        pixels = np.frombuffer(memory, np.uint8, WIDTH * HEIGHT * 4, header[0] + 12 * header[19])
        self._screen = pixels.reshape(HEIGHT, WIDTH, 4)[::2, ::2, 1]

    @contextmanager
    def filming(self) -> Iterator[Film]:
        film, over = Film([(time.perf_counter(), self._screen.copy())]), threading.Event()

        def roll() -> None:
            while not over.wait(_FRAME_S):
                at_s, frame = time.perf_counter(), self._screen.copy()
                if not np.array_equal(frame, film.frames[-1][1]):
                    film.frames.append((at_s, frame))

        (thread := threading.Thread(target=roll)).start()
        try:
            yield film
        finally:
            over.set()
            thread.join()


def _from_frames(film: Film, acted_s: float) -> tuple[float, float]:
    """Plays the film to `settled(screenshot=…)`. Gives how long it took before the action, and after it."""
    shift_s: float | None = None

    def take() -> Frame:
        return film.frames[0][1] if shift_s is None else film.frame_at(time.perf_counter() - shift_s)

    entered_s = time.perf_counter()
    with api.settled(screenshot=take) as wait:
        began_s = time.perf_counter()
        shift_s = began_s - acted_s
    return began_s - entered_s, wait.waited_s


def measure(name: str, app: App) -> Iterator[dict[str, object]]:
    """A row for each action. Times count from when xdotool returned, but for the baselines, which come before it."""
    with desktop() as everyone:
        open_app(app, everyone)
        camera = Camera(everyone)
        for words in app.commands():
            with camera.filming() as film:
                entered_s = time.perf_counter()
                with api.settled(display=everyone.env["DISPLAY"]) as wait:
                    began_s = time.perf_counter()
                    xdotool(*words)
                    acted_s = time.perf_counter()
                time.sleep(max(acted_s + FILM_S - time.perf_counter(), AFTER_WAIT_S))
            frames_baseline_s, frames_s = _from_frames(film, acted_s)
            times_s = {
                "ready_s": max(film.ready_s() - acted_s, 0),
                "finely_ready_s": max(film.ready_s(STALE_SHARE / 5) - acted_s, 0),
                "settle_baseline_s": began_s - entered_s,
                "settle_s": wait.waited_s,
                "frames_baseline_s": frames_baseline_s,
                "frames_s": frames_s,
            }
            row = {"app": name, "toolkit": app.toolkit, "group": "held-out" if name in HELD_OUT else "development"}
            row |= {"action": " ".join(words), "outcome": wait.outcome or "", "pending": "; ".join(wait.pending)}
            yield row | {key: round(seconds, 4) for key, seconds in times_s.items()}


def _is_installed(package: str) -> bool:
    return not subprocess.run(["dpkg", "--status", package], capture_output=True).returncode


def main(folder: str, *names: str) -> None:
    known, path = DEVELOPMENT | HELD_OUT, Path(folder, "desktop.csv")
    if unknown := set(names) - known.keys():
        sys.exit(f"no app is named {', '.join(unknown)}; use any of: {', '.join(known)}")
    apps = {name: known[name] for name in names or HELD_OUT}
    if missing := [app.package for app in apps.values() if not _is_installed(app.package)]:
        apt_install([*missing, "adwaita-icon-theme"])
    path.parent.mkdir(parents=True, exist_ok=True)
    for name, app in apps.items():
        rows = list(measure(name, app))
        with path.open("a", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, rows[0], lineterminator="\n")
            if not file.tell():
                writer.writeheader()
            writer.writerows(rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
