"""Recording an agent, predicting a change, making it, and recording the agent again."""

import json
import os
import sys
from pathlib import Path
from unittest.mock import patch

from tests import forked
from tests.whatif.billing_server import BillingServer

PRUNED = {"keep_screenshots": 3}
ON_OPENAI = {"model": "gpt-4o", "screenshot": None}
WITH_NOTES = PRUNED | {"placeholder": "[image omitted]"}
# The changes, the agent's settings before them, and the settings that make them.
TRIALS = [
    (["keep_screenshots=3"], {}, PRUNED),
    (["keep_screenshots=1"], {}, {"keep_screenshots": 1}),
    (["keep_screenshots=all"], PRUNED, {"keep_screenshots": None}),
    (["keep_screenshots=6"], PRUNED, {"keep_screenshots": 6}),
    (["prune_every=5"], PRUNED, {"prune_every": 5}),
    (["keep_results=4"], {}, {"keep_results": 4}),
    (["keep_results=all"], {"keep_results": 4}, {"keep_results": None}),
    (["compact_at=9k"], {"screenshot": None}, {"compact_at": 9000}),
    (["returns_state"], {"returns_state": False}, {"returns_state": True}),
    (["batch=2"], {}, {"batch": 2}),
    (["tools=50%"], {}, {"tools": 6}),
    (["prefix=50%"], {}, {"tools": 6, "system_bytes": 3000}),
    (["results=50%"], {}, {"screen_bytes": 1200}),
    (["screenshot=800x600"], {}, {"screenshot": [800, 600]}),
    (["no_screenshots"], {}, {"screenshot": None}),
    (["prompt_caching"], {"caching": False}, {"caching": True}),
    (["stable_prefix"], {"clock": True}, {"clock": False}),
    (["shared_prefix"], {"session_id": True}, {"session_id": False}),
    (["cache_lifetime=1h"], {}, {"lifetime": "1h"}),
    (["model=claude-haiku-4-5"], {}, {"model": "claude-haiku-4-5"}),
    (
        ["keep_screenshots=2", "prune_every=6", "screenshot=800x600"],
        {},
        {"keep_screenshots": 2, "prune_every": 6, "screenshot": [800, 600]},
    ),
    (
        ["prompt_caching", "keep_screenshots=all", "tools=50%"],
        PRUNED | {"caching": False},
        {"caching": True, "keep_screenshots": None, "tools": 6},
    ),
    (
        ["returns_state", "keep_results=4", "results=50%"],
        {"returns_state": False},
        {"returns_state": True, "keep_results": 4, "screen_bytes": 1200},
    ),
    (["stable_prefix", "batch=2"], PRUNED | {"clock": True}, {"clock": False, "batch": 2}),
    (["keep_results=4"], ON_OPENAI, {"keep_results": 4}),
    (["stable_prefix", "results=50%"], ON_OPENAI | {"clock": True}, {"clock": False, "screen_bytes": 1200}),
    (["keep_results=4"], {"model": "gpt-4o"}, {"keep_results": 4}),
    (["results=25%"], ON_OPENAI | {"reasons": True}, {"screen_bytes": 600}),
    (["batch=2"], {"explains": True}, {"batch": 2}),
    (["keep_screenshots=1"], PRUNED | {"chunk": 5}, {"keep_screenshots": 1}),
    (["prune_every=8"], PRUNED | {"chunk": 5}, {"chunk": 8}),
    (["keep_screenshots=5"], PRUNED | {"prune_every": 6, "first_call": 0}, {"keep_screenshots": 5}),
    (["keep_screenshots=all"], WITH_NOTES, {"keep_screenshots": None}),
    (["no_screenshots"], WITH_NOTES, {"screenshot": None}),
    (["results=50%"], WITH_NOTES, {"screen_bytes": 1200}),
    (["keep_screenshots=all"], PRUNED | {"batch": 4, "always_looks": True}, {"keep_screenshots": None}),
    (["returns_state"], {"returns_state": False, "window": 3}, {"returns_state": True}),
    (
        ["returns_state", "keep_screenshots=all"],
        PRUNED | {"returns_state": False},
        {"returns_state": True, "keep_screenshots": None},
    ),
]


def recorded(folder, settings, repeat=2):
    """The run file of the agent with those settings, against a server whose cache starts empty."""
    path = Path(folder, "-".join(f"{key}={value}" for key, value in sorted(settings.items())) + "run.jsonl")
    if not path.exists():
        server = BillingServer()
        env = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "ANTHROPIC_BASE_URL": server.url,
            "OPENAI_BASE_URL": f"{server.url}/v1",
        }
        agent = [sys.executable, "-I", "-S", str(Path(__file__).with_name("changeable_agent.py")), json.dumps(settings)]
        with patch.dict(os.environ, env, clear=True):
            code, _, said = forked.run(
                ["record", "--agent", "--repeat", str(repeat), "--out", str(path), "--", *agent], folder
            )
        server.shutdown()
        server.server_close()
        assert code == 0, said
    return path
