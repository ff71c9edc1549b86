"""A write that fails is reported, and spoils nothing. A limit on file size stands in for a full disk."""

import os
import stat
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from costmodel import api
from costmodel._inputs.bundled import DATA
from costmodel._inputs.files import write_file
from costmodel._trace.records import EpisodeStart, Span, Variant
from costmodel._trace.run_file import RunWriter, read_run

resource = pytest.importorskip("resource")
RUN = DATA / "runs" / "demo-browser.jsonl"
EARLIER = "an earlier file"


@contextmanager
def room_for(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def measure(writer, spans):
    writer.add(Variant("v", origin="replay"))
    writer.add(EpisodeStart(1, "v"))
    for step in range(spans):
        writer.add(Span(1, step + 1, "act", step, 1, "measured"))


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("out.yaml", lambda path: api.calibrate(RUN, out=path, overwrite=True)),
        ("out.csv", lambda path: api.profile(RUN).export(path, overwrite=True)),
    ],
)
def test_a_full_disk_leaves_the_earlier_file_and_nothing_else(write, name, save):
    path = write(name, EARLIER)
    save(whole := path.with_stem("whole"))
    with pytest.raises(api.DriverError, match=f"{name}: cannot be written"), room_for(whole.stat().st_size // 2):
        save(path)
    assert path.read_text() == EARLIER
    assert set(path.parent.iterdir()) == {path, whole}


def test_a_run_that_fills_the_disk_puts_the_earlier_run_back_and_keeps_its_own_start(write):
    path = write("run.jsonl", EARLIER)
    with RunWriter(path, overwrite=True) as writer, pytest.raises(api.DriverError) as error, room_for(2000):
        measure(writer, 100)
    assert path.read_text() == EARLIER
    (partial,) = set(path.parent.iterdir()) - {path}
    assert str(partial) in str(error.value)
    assert len(read_run(partial).episodes[1].spans) == len(writer.trace.episodes[1].spans) - 1


def test_a_run_that_could_write_nothing_leaves_its_name_free(tmp_path):
    with RunWriter(tmp_path / "run.jsonl") as writer, pytest.raises(api.DriverError), room_for(0):
        measure(writer, 1)
    assert not list(tmp_path.iterdir())


def test_the_earlier_run_is_kept_aside_only_until_the_new_one_ends(write):
    path = write("run.jsonl", EARLIER)
    with RunWriter(path, overwrite=True) as writer:
        measure(writer, 3)
        assert len(read_run(path).episodes[1].spans) == 3
        assert [each.read_text() for each in path.parent.glob("*.replaced")] == [EARLIER]
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("overwrite", [False, True])
def test_of_two_runs_that_name_one_file_the_later_is_refused(tmp_path, overwrite):
    path = tmp_path / "run.jsonl"
    with RunWriter(path, overwrite) as first, RunWriter(path, overwrite) as second:
        measure(first, 2)
        with pytest.raises(api.DriverError, match="taken by another run"):
            measure(second, 5)
        with pytest.raises(api.InputError, match="taken by another run"):
            RunWriter(path, overwrite=True)
    assert read_run(path).episodes == first.trace.episodes


def test_a_replaced_file_keeps_its_link_and_its_permissions(write):
    path = write("real.yaml", EARLIER)
    path.chmod(0o640)
    (link := path.with_name("link.yaml")).symlink_to(path)
    write_file(link, "new", overwrite=True)
    assert (link.is_symlink(), path.read_text(), stat.S_IMODE(path.stat().st_mode)) == (True, "new", 0o640)


@pytest.mark.parametrize("name", ["file/out.yaml", "x" * 300, "."])
def test_a_path_that_cannot_be_written_is_refused(write, name):
    with pytest.raises(api.InputError, match=r"cannot be written|is a folder"):
        write_file(write("file", EARLIER).parent / name, "new", overwrite=True)


def run_into(stdout, *arguments):
    command = [sys.executable, "-m", "costmodel", *arguments]
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True)


@pytest.mark.skipif(sys.platform != "linux", reason="/dev/full is Linux's")
@pytest.mark.parametrize("arguments", [["report", "arc-vs-cua"], ["--help"]])
def test_a_full_disk_under_stdout_is_one_line(arguments):
    with Path("/dev/full").open("w") as full:
        done = run_into(full, *arguments)
    assert done.returncode == 4
    assert done.stderr.startswith("error: ")
    assert done.stderr.splitlines()[-1] == done.stderr.strip()
    assert "No space left on device" in done.stderr


def test_a_reader_that_has_gone_is_no_failure():
    reading, writing = os.pipe()
    os.close(reading)
    done = run_into(writing, "report", "arc-vs-cua")
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, "")
