"""The file under a run that is being written. It grows in place, so that a killed run leaves all that it had."""

import shutil
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

from costmodel._errors import DriverError, InputError
from costmodel._files import beside, check_writable, is_stream, target_of


def _lock(file: IO[bytes]) -> None:
    """Until the file is closed or its process dies. Windows itself refuses to move a file that is open."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise FileExistsError from None
        except OSError:
            return  # some network disks have no locks, which is no reason to lose a run


class RunOutput:
    """A file that it replaces is kept aside until the run ends, and put back if a write fails."""

    def __init__(self, path: Path, overwrite: bool) -> None:
        check_writable(path, overwrite)
        self._path, self._target, self._overwrite = path, target_of(path), overwrite
        self._taken = f"{path} is taken by another run; give each a name of its own"
        self._file: IO[bytes] | None = None
        self._replaced: Path | None = None
        try:
            if path.is_file():
                with path.open("ab") as file:
                    _lock(file)
        except FileExistsError:
            raise InputError(self._taken) from None

    def write(self, content: bytes | bytearray) -> None:
        try:
            file = self._file or self._open()
            file.write(content)
            file.flush()
        except OSError as error:
            problem = f"{self._path}: cannot be written: {error.strerror}"
            raise DriverError((self._taken if isinstance(error, FileExistsError) else problem) + self._undo()) from None

    def _open(self) -> IO[bytes]:
        if is_stream(self._path):
            self._file = self._path.open("wb")
            return self._file
        if self._overwrite and self._target.exists():
            with self._target.open("ab") as earlier:
                _lock(earlier)
                holds_something = earlier.tell() > 0
            if holds_something:
                self._replaced = self._target.rename(beside(self._target, "replaced"))
        with ExitStack() as unless_ours:
            _lock(file := unless_ours.enter_context(self._target.open("ab" if self._overwrite else "xb")))
            unless_ours.pop_all()
        self._file = file
        if self._replaced:
            shutil.copymode(self._replaced, self._target)
        return self._file

    def _undo(self) -> str:
        """Gives the rest of the message."""
        replaced, self._replaced, began = self._replaced, None, self._file is not None
        self.close()
        with suppress(OSError):
            if began and self._target.is_file() and not self._target.stat().st_size:
                self._target.unlink()
        if not replaced:
            return ""
        said = "; the earlier file is as it was"
        try:
            if self._target.exists():
                said += f", and the start of this run is in {self._target.rename(beside(self._target, 'partial'))}"
            replaced.replace(self._target)
        except OSError:
            return f"; the earlier file is now {replaced}"
        return said

    def close(self) -> None:
        file, self._file = self._file, None
        # Every record was flushed, so all that is left to fail is the write that was already reported.
        with suppress(OSError):
            if file:
                file.close()
            if self._replaced:
                self._replaced.unlink()
