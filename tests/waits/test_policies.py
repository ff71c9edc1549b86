import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from costmodel._inputs.errors import InputError
from costmodel._waits.base import OUTCOMES
from costmodel._waits.policies import POLICIES, parse_policy
from costmodel._waits.reaction import ProbeTimes, Reaction
from costmodel._waits.signals.pixels import changed_share
from tests.waits.fake_app import FakeApp


def ms(least, most):
    return st.integers(least, most).map(lambda count: count / 1000)


def policy(kind, **parameters):
    return st.fixed_dictionaries(parameters).map(POLICIES[kind].model_validate)


ANY_POLICY = {
    "none": policy("none"),
    "fixed": policy("fixed", seconds=ms(0, 3000)),
    "quiet": policy("quiet", quiet_s=ms(0, 500), reaction_s=ms(0, 1500), cap_s=ms(0, 3000), every_s=ms(5, 300)),
    "window-poll": policy("window-poll", every_s=ms(5, 400), cap_s=ms(0, 2000)),
    "stable-frames": policy("stable-frames", sleep_s=ms(0, 900), every_s=ms(20, 500), cap_s=ms(0, 3500)),
    "network-idle": policy("network-idle", quiet_s=ms(0, 900), every_s=ms(5, 300), cap_s=ms(0, 3000)),
    "settle": policy("settle", quiet_s=ms(0, 300), every_s=ms(5, 300), cap_s=ms(0, 3000)),
    "until": policy("until", every_s=ms(5, 300), cap_s=ms(0, 3000)),
}
ANY_APP = st.builds(
    FakeApp,
    changes=st.lists(st.tuples(ms(-300, 2500), st.integers(1, 300)), max_size=6),
    ready_s=st.none() | ms(-300, 3500),
    window_s=st.none() | ms(-300, 2500),
    churn=st.none() | st.tuples(ms(-300, 1500), ms(10, 700), st.integers(1, 100)),
    # A script that takes no time stands for a driver that has none.
    probes=st.builds(ProbeTimes, *[st.just(0) | ms(1, 200)] * 5, script_s=ms(1, 200)),
    busy=st.lists(ms(-300, 2500), max_size=8, unique=True)
    .map(sorted)
    .map(lambda at: [*zip(at[::2], at[1::2], strict=False)]),
)


@pytest.mark.parametrize("kind", POLICIES)
@settings(max_examples=300)
@given(data=st.data(), app=ANY_APP)
def test_each_prediction_equals_the_live_wait_on_a_fake_clock(kind, data, app):
    wait = data.draw(ANY_POLICY[kind])
    duration_s, outcome = app.live(wait)
    predicted = wait.predict(app.reaction(), app.probes)
    assert (float(predicted.duration_s), OUTCOMES[int(predicted.outcome)]) == (pytest.approx(duration_s), outcome)


@pytest.mark.parametrize("name", ["arc", "cua", "phoneshell", "until"])
def test_many_episodes_at_once_are_predicted_as_each_would_be_alone(name):
    rng, wait, probes = np.random.default_rng(0), parse_policy(name), ProbeTimes(0.01, 0.03, 0.06, 0.01)
    first, ready = rng.uniform(0, 1, 60), rng.uniform(0, 2, 60)
    churn = np.where(rng.random(60) < 0.3, 0.1, np.inf)

    def reaction(pick):
        repaints = ((first[pick], 0.5), (ready[pick], 0.5))
        return Reaction(ready[pick], (first[pick], ready[pick]), repaints, ready[pick], churn[pick], 0.05, 0.1)

    alone = [wait.predict(reaction(index), probes) for index in range(60)]
    together = wait.predict(reaction(slice(None)), probes)
    assert together.duration_s == pytest.approx([float(each.duration_s) for each in alone])
    assert list(together.outcome) == [each.outcome for each in alone]


# Worked by hand from each tool's published rule.
# arc-cua's own server took 184, 466, 607 and 2,017 ms on the first four.
@pytest.mark.parametrize(
    ("wait", "app", "duration_s", "outcome"),
    [
        ("arc", FakeApp([(0, 99)]), 0.16, "ready"),
        ("arc", FakeApp([(0.3, 99)]), 0.46, "ready"),
        ("arc", FakeApp([(0.8, 99)]), 0.6, "no_reaction"),
        ("arc", FakeApp(churn=(0, 0.05, 1)), 2, "timed_out"),
        ("arc", FakeApp([(0, 99), (0.3, 99)]), 0.16, "ready"),
        ("cua", FakeApp(window_s=0.78), 0.8, "ready"),
        ("cua", FakeApp([(0, 99)]), 1, "timed_out"),
        ("phoneshell", FakeApp([(1.2, 999)]), 0.9, "ready"),
        ("phoneshell", FakeApp([(0.8, 999)]), 1.2, "ready"),
        ("phoneshell", FakeApp([(0.8, 49)]), 0.9, "ready"),
        ("phoneshell", FakeApp(churn=(0, 0.05, 999)), 4.1, "timed_out"),
        ("osworld", FakeApp(), 2, "elapsed"),
        ("none", FakeApp(), 0, "elapsed"),
        ("until", FakeApp(ready_s=1.49), 1.5, "ready"),
        ("network-idle", FakeApp(), 0.5, "ready"),
        ("network-idle", FakeApp(busy=[(-0.1, 0.3), (0.7, 0.9), (1.5, 2)]), 1.4, "ready"),
        ("network-idle", FakeApp(busy=[(-1, 60)]), 5, "timed_out"),
        ("settle", FakeApp(busy=[(-0.2, -0.1)]), 0, "ready"),
        ("settle", FakeApp(busy=[(-0.1, 0.3), (0.31, 0.9), (1, 2)]), 0.92, "ready"),
        ("until", FakeApp(), 0, "elapsed"),
        ("until:cap_s=1", FakeApp(ready_s=5), 1, "timed_out"),
    ],
)
def test_presets_behave_as_the_tools_they_are_named_after(wait, app, duration_s, outcome):
    assert app.live(parse_policy(wait)) == (pytest.approx(duration_s), outcome)


def test_a_pixel_has_changed_only_past_twelve_grey_levels():
    before = np.full((64, 64), 200, np.uint8)
    after = before.copy()
    after[0], after[1] = 188, 187
    assert changed_share(before, after) == 1 / 64


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("ARC", "quiet:quiet_s=0.15,reaction_s=0.6,cap_s=2,every_s=0.02"),
        ("quiet:arc", "quiet:quiet_s=0.15,reaction_s=0.6,cap_s=2,every_s=0.02"),
        ("arc: cap-s = 1500ms", "quiet:quiet_s=0.15,reaction_s=0.6,cap_s=1.5,every_s=0.02"),
        ("window_poll", "window-poll:every_s=0.05,cap_s=1"),
        ("fixed:300ms", "fixed:0.3"),
        ("fixed:seconds=2", "fixed:2"),
        ("stable-frames:threshold=2%", "stable-frames:sleep_s=0.6,every_s=0.3,threshold=0.02,cap_s=3.5"),
    ],
)
def test_a_policy_may_be_spelt_in_several_ways(typed, meant):
    assert str(parse_policy(typed)) == meant


@given(st.one_of(*ANY_POLICY.values()))
def test_a_policy_is_read_back_from_its_own_spelling(wait):
    assert parse_policy(str(wait)) == wait == parse_policy(wait.briefly())


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("fixed", "such as fixed:0.5"),
        ("fixed:-1", "seconds is -1; give seconds, 0 or more"),
        ("fixed:0,5", "with a point"),
        ("quite", "did you mean quiet?"),
        ("quiet:quiet=1", "did you mean quiet_s?"),
        ("quiet:1", "give NAME=VALUE"),
        ("cua:every_s=0", "at least 1ms"),
    ],
)
def test_a_bad_policy_says_how_to_mend_it(typed, message):
    with pytest.raises(InputError, match=message):
        parse_policy(typed)
