"""Installs the packages of bundled tasks' apps, so that no test waits for them: `install_apps.py TASK...`."""

import sys

from costmodel._replay.apps import installed
from costmodel._replay.task import load_task

for name in sys.argv[1:]:
    if packages := load_task(name).app.install:
        installed(packages, print)
