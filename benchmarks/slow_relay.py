"""Runs an MCP server, and makes each of its answers take a given share longer: slow_relay.py SHARE COMMAND..."""

import subprocess
import sys
import threading
import time


def main(share: float, command: list[str]) -> None:
    server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    asked = [0.0]

    def pass_requests() -> None:
        for line in sys.stdin.buffer:
            asked[0] = time.perf_counter()
            server.stdin.write(line)
            server.stdin.flush()
        server.stdin.close()

    threading.Thread(target=pass_requests, daemon=True).start()
    for line in server.stdout:
        time.sleep(share * (time.perf_counter() - asked[0]))
        sys.stdout.buffer.write(line)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main(float(sys.argv[1]), sys.argv[2:])
