import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from costmodel._models.context import Caching, Context
from costmodel._models.vendors import CacheRule

OUTPUT = 20


def bill_by_hand(turns, caching, prefix):
    """Keeps every block of the conversation, and matches the cache against them one by one."""
    rule = caching.rule
    blocks, cached, last_s, now_s, calls = [("prefix", 0, prefix)], [("prefix", 0, prefix)], 0, 0, []
    for number, (text, image, gap_s) in enumerate(turns, 1):
        blocks += [("text", number, text)] + [("image", number, image)] * bool(image)
        if caching.keep_screenshots is not None and number % caching.prune_every == 0:
            images = [block for block in blocks if block[0] == "image"]
            old = images[: max(0, len(images) - caching.keep_screenshots)]
            blocks = [block for block in blocks if block not in old]
        now_s += gap_s
        read = 0
        if now_s - last_s <= rule.lifetime_s:
            for ours, theirs in zip(blocks, cached, strict=False):
                if ours != theirs:
                    break
                read += ours[2]
        read -= read % rule.block_tokens
        read = read if read >= rule.min_tokens else 0
        prompt = sum(block[2] for block in blocks)
        stored = prompt >= rule.min_tokens
        calls.append((0, prompt - read, read) if stored else (prompt, 0, 0))
        cached, last_s = list(blocks) if stored else [], now_s
        blocks.append(("output", number, OUTPUT))
    return calls


@given(
    turns=st.lists(st.tuples(st.integers(1, 900), st.sampled_from([0, 300, 1500]), st.integers(0, 400)), max_size=15),
    rule=st.builds(
        CacheRule,
        min_tokens=st.sampled_from([0, 1024, 4096]),
        lifetime_s=st.just(300),
        block_tokens=st.sampled_from([1, 128]),
    ),
    keep=st.none() | st.integers(0, 3),
    every=st.integers(1, 4),
    prefix=st.integers(0, 5000),
)
def test_the_cache_equals_one_kept_block_by_block(turns, rule, keep, every, prefix):
    caching = Caching(rule, keep_screenshots=keep, prune_every=every)
    # The second episode takes no part, and must stay untouched.
    context, on, now_s, calls = Context(2, caching, prefix, True), np.array([True, False]), 0, []
    for text, image, gap_s in turns:
        context.add(text, image, on)
        now_s += gap_s
        tokens = context.call(now_s, OUTPUT, on)
        calls.append((tokens.input[0], tokens.cache_write[0], tokens.cache_read[0]))
        assert tokens.input[1] == tokens.cache_write[1] == tokens.cache_read[1] == tokens.output[1] == 0
    assert calls == bill_by_hand(turns, caching, prefix)


@pytest.mark.parametrize(
    ("caching", "expected"),
    [
        (Caching(CacheRule()), (0, 100, 0, 1000)),
        (Caching(CacheRule(), one_hour=True), (0, 0, 100, 1000)),
        (Caching(CacheRule(free_writes=True)), (100, 0, 0, 1000)),
        (Caching(CacheRule(), enabled=False), (1100, 0, 0, 0)),
    ],
)
def test_new_tokens_go_to_the_bucket_that_the_vendor_bills(caching, expected):
    context = Context(1, caching, 1000, True)
    context.add(100)
    assert tuple(np.sum(bucket) for bucket in context.call(0, OUTPUT)[:4]) == expected
