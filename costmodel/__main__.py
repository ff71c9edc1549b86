"""Starts the command line."""

import atexit
import gc
import sys


def start() -> None:
    # It runs around every action of an agent, so it does without the rest of the command line.
    if sys.argv[1:2] == ["settle"]:
        from costmodel._settle.command import main as settle

        sys.exit(settle(sys.argv[2:], "costmodel settle"))
    # Imports make many objects that live to the end. Searching them for garbage, as they are made and again
    # on exit, would be a good part of a quick command's time.
    gc.disable()
    from costmodel._cli.main import main

    gc.freeze()
    # The spans of a long log live to the end too, so garbage is searched for less often than by default.
    gc.set_threshold(10_000)
    gc.enable()
    atexit.register(gc.freeze)
    main()


if __name__ == "__main__":
    start()
