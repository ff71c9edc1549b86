"""Sending a step's calls to a driver as one action."""

from collections.abc import Sequence
from dataclasses import replace

import anyio

from costmodel._drivers.base import Aimed, Expired, Reply, Session
from costmodel._inputs.errors import Refused

_RETRY_S = 0.05


async def act(session: Session, calls: Sequence[Aimed]) -> Reply:
    """The reply is the last call's, with the text of them all."""
    reply = await _patiently(session, calls[0])
    for aimed in calls[1:]:
        try:
            later = await _patiently(session, aimed)
        except Expired as refusal:
            # The agent would try the whole step again, and so repeat its first part.
            raise Refused(str(refusal)) from None
        reply = replace(later, text=f"{reply.text}\n{later.text}")
    return reply


async def _patiently(session: Session, aimed: Aimed) -> Reply:
    """A dialog or a tab may open a moment after the click that asked for it."""
    deadline_s = anyio.current_time() + aimed.action.patience_s
    while True:
        try:
            return await session.act(aimed)
        except Refused:
            if anyio.current_time() >= deadline_s:
                raise
        await anyio.sleep(_RETRY_S)
