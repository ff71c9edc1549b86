import pytest

from benchmarks.bench_simulator import disagreement
from benchmarks.simpy_agent import CASES


@pytest.mark.parametrize("name", CASES)
def test_an_independent_simulator_agrees_within_sampling_error(name):
    assert disagreement(CASES[name], 1000) < 3
