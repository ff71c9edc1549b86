"""One request and its response, as they crossed the proxy. Times are `perf_counter`'s."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import httpx2


@dataclass
class Body:
    """The bytes as they were sent, and when each piece arrived."""

    encoding: str = ""
    pieces: list[tuple[float, bytes]] = field(default_factory=list)

    def decoded(self) -> Iterator[tuple[float, bytes]]:
        """Decompressed, each part with the time at which it could first be read."""
        arrived_s = 0.0

        def arriving() -> Iterator[bytes]:
            nonlocal arrived_s
            for arrived_s, piece in self.pieces:  # noqa: B007
                yield piece

        for part in httpx2.Response(200, headers={"content-encoding": self.encoding}, content=arriving()).iter_bytes():
            yield arrived_s, part

    def whole(self) -> bytes:
        return b"".join(part for _, part in self.decoded())

    def events(self) -> Iterator[tuple[float, bytes]]:
        """The data of each server-sent event, with the time at which it was complete."""
        at_s, rest, data = 0.0, b"", list[bytes]()
        for at_s, part in self.decoded():
            *lines, rest = (rest + part).split(b"\n")
            for line in lines:
                if line.startswith(b"data:"):
                    data.append(line[5:].strip())
                elif data and not line.strip():
                    yield at_s, b"\n".join(data)
                    data = []
        if data:
            yield at_s, b"\n".join(data)


@dataclass
class Exchange:
    path: str
    """Without the query, which may hold a key."""
    start_s: float
    kept: bool
    """Whether it is a model call, so that its bodies are kept to be read."""
    request: Body
    response: Body = field(default_factory=Body)
    end_s: float = 0.0
    status: int | None = None
    streamed: bool = False
    broken: str | None = None
    """`cancelled` by the agent, `cut_off` by the upstream, or `unreachable`."""
    problem: str | None = None
    """What to tell the user, if the upstream could not be reached."""
