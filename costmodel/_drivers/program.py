"""A driver's program as it is about to start: its command, its environment and the files that it reads."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from costmodel._drivers.chromium import check_browser, find_browser, is_root
from costmodel._drivers.driver_file import NO_TELEMETRY, DriverSpec
from costmodel._drivers.processes import MARK, Family
from costmodel._drivers.templates import OMITTED, Template, as_text, fill, names_in, words
from costmodel._inputs.errors import DriverError

LOG = "driver.log"


def find_program(spec: DriverSpec, word: str | None = None) -> str:
    """The program that `word` names, or else the command. An extra installs it beside our Python, off the PATH."""
    word = word or next((word for _, word in words(spec.file.command, spec.values)), "")
    program = str(Path(word).expanduser())
    if spec.folder and Path(program).name != word:
        program = str(spec.folder / program)
    found = shutil.which(program, path=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]))
    if not found:
        remedy = f"; install it with: {spec.file.install}" if spec.file.install and not spec.folder else ""
        raise DriverError(f"the driver {spec.name} cannot start: there is no program {program}{remedy}")
    return found


def ending(code: int) -> str:
    return f"exit code {code}" if code >= 0 else f"signal {-code}"


@dataclass(frozen=True)
class Program:
    command: list[str]
    env: dict[str, str]
    folder: Path
    family: Family
    values: dict[str, object]
    """What any template may use, besides the options."""
    daemon: "subprocess.Popen[bytes] | None"

    def check_daemon(self) -> None:
        """One that ends with 0 may have left a process of its own to carry on."""
        if self.daemon and (code := self.daemon.poll()):
            raise self.fault(f"the driver's daemon died ({ending(code)})")

    def fault(self, cause: str) -> DriverError:
        return DriverError(cause + self.family.log_tail(LOG))


def prepare(spec: DriverSpec, family: Family) -> Program:
    """Also writes the file's `files` and starts its `daemon`."""
    file = spec.file
    own = {"scratch": str(family.scratch), "root": is_root(), "browser_flags": list(spec.browser_flags)}
    if "browser" in names_in([file.launch_templates, [call.templates for call in file.every_call.values()]]):
        own["browser"] = find_browser()
    values = own | spec.values
    if "browser" in values:
        check_browser(as_text(values["browser"]))

    def command(templates: Template) -> list[str]:
        first, *rest = [word for _, word in words(templates, values)] or [""]
        return [find_program(spec, first), *rest]

    (family.scratch / LOG).touch()
    for name, template in file.files.items():
        if (content := fill(template, values)) is not OMITTED:
            (family.scratch / name).write_text(as_text(content), encoding="utf-8")
    kept = {
        name: value
        for name, value in family.env.items()
        if name.startswith(MARK) or not (file.drop_env and re.search(file.drop_env, name))
    }
    env = kept | NO_TELEMETRY | {name: as_text(value) for name, value in fill(file.env, values).items()}
    main, folder, daemon = command(file.command), spec.folder or family.scratch, None
    if file.daemon:
        # The app is started from the same family, and must not get the driver's environment.
        own_env, family.env = family.env, env
        try:
            daemon = family.start(command(file.daemon), LOG, cwd=folder)
        except OSError as error:
            raise DriverError(f"the daemon of {spec.name} cannot start: {error.strerror}") from None
        finally:
            family.env = own_env
    return Program(main, env, folder, family, own, daemon)
