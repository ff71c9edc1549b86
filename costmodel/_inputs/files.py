"""Reading a file within a limit, and writing one whole or not at all."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from costmodel._inputs.errors import DriverError, InputError
from costmodel._inputs.limits import LINE_BYTES, Limit


def unreadable(path: object, error: OSError) -> InputError:
    return InputError(f"{path}: cannot be read: {error.strerror}")


def read_file(path: Path, limit: Limit) -> bytes:
    try:
        with path.open("rb") as file:
            limit.check(os.fstat(file.fileno()).st_size, path)
            # A pipe has no size until it is read.
            content = file.read(limit.most + 1)
    except OSError as error:
        raise unreadable(path, error) from None
    if len(content) > limit.most:
        raise limit.passed(path)
    return content


def lines_of(file: IO[bytes], limit: Limit) -> Iterator[bytes]:
    """`limit` is on the whole file. No more than the longest line allowed is ever held."""
    limit.check(os.fstat(file.fileno()).st_size, file.name)
    readline, longest = file.readline, LINE_BYTES.most
    while line := readline(longest + 1):
        if len(line) > longest:
            raise LINE_BYTES.passed(file.name)
        yield line


def check_writable(path: Path, overwrite: bool) -> None:
    """Refuses a path before any time is spent on what would go there."""
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder; give the name of a file")
        if path.exists() and not overwrite:
            raise InputError(f"{path} exists; give another name, or --overwrite to replace it")
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"{path} is read-only; give another name")
        if not is_stream(path):
            folder = target_of(path).parent
            if not folder.exists():
                folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None


def is_stream(path: Path) -> bool:
    """A device or a pipe, such as /dev/null, which is written to and never replaced."""
    return path.exists() and not path.is_file()


def target_of(path: Path) -> Path:
    """What a link points to, so that the link outlives a new version of the file."""
    return Path(os.path.realpath(path))


def beside(path: Path, role: str) -> Path:
    """A free name, with an ending that no search of a folder for runs or logs takes."""
    return path.with_name(f"{path.name[:50]}.{secrets.token_hex(4)}.{role}")


def write_file(path: Path, content: str | bytes, overwrite: bool, private: bool = False) -> None:
    """A file that is there stays as it was unless all of the new one is on disk. `private` is for its owner alone."""
    check_writable(path, overwrite)
    data = content.encode(errors="replace") if isinstance(content, str) else content
    target = target_of(path)
    draft = beside(target, "draft")
    try:
        if is_stream(path):
            path.write_bytes(data)
            return
        draft.touch(0o600 if private else 0o666, exist_ok=False)
        if target.exists() and not private:
            shutil.copymode(target, draft)
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if not overwrite:
            # Another command may have taken the name since it was checked.
            target.touch(exist_ok=False)
        draft.replace(target)
    except OSError as error:
        raise DriverError(f"{path}: cannot be written: {error.strerror}") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def is_mac_sidecar(path: Path) -> bool:
    """macOS puts a binary `._NAME` beside each file in a zip archive, and on a shared or FAT drive."""
    return path.name.startswith("._")
