"""A command-line driver with one button for each fault. It keeps what it was given in its working folder."""

import json
import os
import signal
import sys
import time
from pathlib import Path

BUTTONS = ["Add", "Refuse", "Expire once", "Hang", "Raise", "Die", "Garble", "Field"]
verb, *rest = sys.argv[1:]
calls = Path("calls.jsonl")
with calls.open("a") as log:
    print(json.dumps(sys.argv[1:]), file=log)
pressed = [BUTTONS[int(each[-1])] for each in map(json.loads, calls.read_text().splitlines()) if each[0] == "press"]

if verb == "version":
    print("fake-cli 2.5.1 (a build)")
elif verb == "look" and "Garble" in pressed:
    print("<html>502</html>")
    print("the socket is out of cheese", file=sys.stderr)
elif verb == "look":
    children = [{"id": number, "role": "button", "name": name} for number, name in enumerate(BUTTONS)]
    print(json.dumps({"tree": {"role": "window", "name": f"Count {len(pressed)}.", "children": children}}))
elif verb == "read":
    Path("stdin.json").write_bytes(sys.stdin.buffer.read())
elif verb == "press":
    if pressed[-1] != "Add":
        print("out of cheese", file=sys.stderr, flush=True)
    match pressed[-1]:
        case "Refuse":
            sys.exit("error: not allowed")
        case "Expire once" if pressed.count("Expire once") == 1:
            sys.exit("error: that is from an older read")
        case "Hang":
            time.sleep(600)
        case "Raise":
            sys.exit(70)
        case "Die":
            os.kill(os.getpid(), signal.SIGKILL)
