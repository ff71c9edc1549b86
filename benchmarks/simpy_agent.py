"""The agent's loop in plain SimPy, one episode at a time. It shares no code with costmodel, so it can check it."""

import math
import random
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import simpy

Process = Generator[Any, Any, None]
PRICES = {"input": 2, "output": 10, "cache_read": 0.2, "cache_write": 2.5}


@dataclass(frozen=True)
class Case:
    """Pairs are a lognormal's median and p95. Without `sleep_s` the wait is arc's."""

    sleep_s: float | None
    returns_state: bool = True
    lifetime_s: float = 300
    actions: int = 20
    latency_s: tuple[float, float] = (3, 9)
    output_tokens: tuple[float, float] = (150, 400)
    ready_s: tuple[float, float] = (0.3, 2.5)
    act_s: float = 0.1
    observe_s: float = 0.04
    prefix_tokens: int = 15_000
    observation_tokens: int = 1300
    ack_tokens: int = 50

    def scenario(self) -> dict[str, Any]:
        def lognormal(pair: tuple[float, float]) -> dict[str, float]:
            return {"median": pair[0], "p95": pair[1]}

        driver = ("act_s", "observe_s", "returns_state", "observation_tokens", "ack_tokens")
        return {
            "task": {"actions": self.actions},
            "model": {
                "latency_s": lognormal(self.latency_s),
                "output_tokens": lognormal(self.output_tokens),
                "prefix_tokens": self.prefix_tokens,
                "prices": PRICES,
                "cache": {"lifetime_s": self.lifetime_s},
            },
            "app": {"ready_s": lognormal(self.ready_s)},
            "driver": {key: getattr(self, key) for key in driver},
            "agent": {"second_looks": 1000},
            "wait": "arc" if self.sleep_s is None else f"fixed:{self.sleep_s}",
        }


class Episode:
    def __init__(self, case: Case, rng: random.Random) -> None:
        self.case, self.rng, self.env = case, rng, simpy.Environment()
        self.cached, self.unsent, self.last_call_s = float(case.prefix_tokens), float(case.observation_tokens), 0.0
        self.model_calls = self.stale_looks = self.reactions = 0
        self.cost_usd = 0.0
        self.env.run(self.env.process(self.agent()))
        self.time_s = self.env.now

    def draw(self, median: float, p95: float) -> float:
        return self.rng.lognormvariate(math.log(median), math.log(p95 / median) / 1.6448536)

    def react(self) -> Process:
        yield self.env.timeout(self.draw(*self.case.ready_s))
        self.reactions += 1

    def think(self) -> Process:
        output = self.draw(*self.case.output_tokens)
        prompt = self.cached + self.unsent
        read = self.cached if self.env.now - self.last_call_s <= self.case.lifetime_s else 0
        usd = read * PRICES["cache_read"] + (prompt - read) * PRICES["cache_write"] + output * PRICES["output"]
        self.cost_usd += usd / 1e6
        self.cached, self.unsent, self.last_call_s = prompt, output, self.env.now
        self.model_calls += 1
        yield self.env.timeout(self.draw(*self.case.latency_s))

    def settle(self, seen: int) -> Process:
        changed_ms = None
        for elapsed_ms in range(0, 2000, 20):
            if self.reactions != seen:
                seen, changed_ms = self.reactions, elapsed_ms
            if elapsed_ms >= (600 if changed_ms is None else changed_ms + 150):
                return
            yield self.env.timeout(0.02)

    def agent(self) -> Process:
        case, env = self.case, self.env
        for done in range(case.actions):
            yield from self.think()
            yield env.timeout(case.act_s)
            env.process(self.react())
            if case.sleep_s is None:
                yield from self.settle(done)
            else:
                yield env.timeout(case.sleep_s)
            if not case.returns_state:
                self.unsent += case.ack_tokens
                yield from self.think()
            while True:
                yield env.timeout(case.observe_s / 2)
                fresh = self.reactions > done
                yield env.timeout(case.observe_s / 2)
                self.unsent += case.observation_tokens
                if fresh:
                    break
                self.stale_looks += 1
                yield from self.think()
        yield from self.think()


CASES = {
    "fixed wait": Case(sleep_s=0.5),
    "arc's wait": Case(sleep_s=None),
    "separate look, cache expires": Case(sleep_s=0, returns_state=False, lifetime_s=6),
}
MEASURES = ("time_s", "model_calls", "stale_looks", "cost_usd")


def run_episodes(case: Case, count: int) -> list[tuple[float, ...]]:
    rng = random.Random(0)
    episodes = (Episode(case, rng) for _ in range(count))
    return [tuple(getattr(episode, key) for key in MEASURES) for episode in episodes]
