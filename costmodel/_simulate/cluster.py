"""Where many variants are scored: in this process, or on a Dask cluster. The results are the same."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec

from costmodel._errors import DriverError, InputError
from costmodel._scenario.loading import ScenarioVariant
from costmodel._simulate.scores import ScoreAll, Scores, scorer

_CONNECT_S = 10
_TASKS_FOR_EACH_THREAD = 4


@contextmanager
def scoring(scheduler: str | None, episodes: int, seed: int) -> Iterator[ScoreAll]:
    work = scorer(episodes, seed)
    if scheduler is None:
        yield work
        return
    if find_spec("distributed") is None:
        raise InputError("--scheduler needs the dask extra; in costmodel's folder: pip install '.[dask]'")
    from distributed import Client

    try:
        client = Client(scheduler, timeout=_CONNECT_S, set_as_default=False)  # type: ignore[no-untyped-call]
    except ValueError as error:
        raise InputError(
            f"--scheduler is {scheduler}; give an address such as tcp://127.0.0.1:8786 ({error})"
        ) from None
    except OSError:
        raise DriverError(f"no Dask scheduler answered at {scheduler} within {_CONNECT_S} s") from None

    def on_cluster(variants: Sequence[ScenarioVariant]) -> list[Scores]:
        size = -(-len(variants) // (threads * _TASKS_FOR_EACH_THREAD)) or 1
        parts = [variants[start : start + size] for start in range(0, len(variants), size)]
        try:
            results = client.gather(client.map(work, parts, pure=False))  # type: ignore[no-untyped-call]
        except InputError:
            raise
        except Exception as error:
            raise DriverError(f"the cluster failed; does it have this version of costmodel? ({error})") from None
        return [scores for part in results for scores in part]

    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_S)
        except TimeoutError:
            raise DriverError(f"the Dask scheduler at {scheduler} has no workers") from None
        threads = sum(client.nthreads().values())  # type: ignore[no-untyped-call]
        yield on_cluster
