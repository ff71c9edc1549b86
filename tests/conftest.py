import json
import subprocess

import pytest
from hypothesis import settings

from tests import forked

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The files that take longest are handed out first, so that no worker is left with one at the end."""
    long = {item.path for item in items if item.get_closest_marker("live") or item.path.stem == "test_comes_true"}
    items.sort(key=lambda item: item.path not in long)


class Ran(subprocess.CompletedProcess):
    @property
    def json(self):
        return json.loads(self.stdout)


@pytest.fixture(scope="session")
def warm():
    """Started before any test's own fixtures, so that it is not taken for a process that the test left behind."""
    forked.warm_up()


@pytest.fixture
def cli(tmp_path, warm):
    """Runs the real command in a scratch folder, and holds it to never showing a traceback."""

    def run(*arguments, expect=0):
        words = [str(argument) for argument in arguments]
        done = Ran(["costmodel", *words], *forked.run(words, tmp_path))
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == expect, done.stderr
        return done

    return run


@pytest.fixture
def write(tmp_path):
    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    return write
