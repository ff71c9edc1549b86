import csv
import json
from itertools import pairwise

import pandas as pd
import pytest

from costmodel import api
from tests.logs.builders import prompt, reply, result, save, usd


@pytest.fixture
def log(tmp_path):
    first = reply(1, "a", "=cmd()", "click", write=2000)
    lines = [prompt(0), first, result(3, "a"), result(4, "a", tool=1), reply(6, "b", read=2000, write=100)]
    return save(tmp_path / "talk.jsonl", lines)


def test_csv_holds_every_span_and_no_formula(log, cli, tmp_path):
    assert "Dollars by bucket" in cli("profile", log, "--export", "spans.csv", "--detail").stdout
    rows = list(csv.DictReader((tmp_path / "spans.csv").read_text().splitlines()))
    assert [(row["kind"], row["tool"], float(row["duration_s"])) for row in rows[1:]] == [
        ("model", "", 1),
        ("act", "'=cmd()", 2),
        ("act", "click", 3),
        ("model", "", 2),
    ]


def test_parquet_keeps_text_numbers_and_nulls(log, tmp_path):
    api.profile(log).export(tmp_path / "spans.parquet")
    table = pd.read_parquet(tmp_path / "spans.parquet")
    assert table["cost_usd"].sum() == usd(write=2100, read=2000)
    assert table["lifetime_usd"].sum() == usd(write=100)
    assert list(table["tool"].dropna()) == ["=cmd()", "click"]
    assert table["cost_usd"].isna().sum() == 3


def test_a_chrome_trace_is_in_microseconds_with_no_overlap_on_a_track(log, tmp_path):
    api.profile(log).export(tmp_path / "trace.json")
    events = [each for each in json.loads((tmp_path / "trace.json").read_text())["traceEvents"] if each["ph"] == "X"]
    assert [(each["ts"], each["dur"]) for each in events if each["cat"] == "act"] == [(1e6, 2e6), (1e6, 3e6)]
    for one, two in pairwise(sorted(events, key=lambda each: (each["tid"], each["ts"]))):
        assert one["tid"] != two["tid"] or one["ts"] + one["dur"] <= two["ts"]


def test_a_file_is_replaced_only_on_request(log, write):
    path, profile = write("spans.csv", "mine"), api.profile(log)
    with pytest.raises(api.InputError, match="--overwrite"):
        profile.export(path)
    assert path.read_text() == "mine"
    profile.export(path, overwrite=True)
    assert path.read_text().startswith("variant,episode,")


def test_a_log_is_never_replaced_by_its_own_export(log):
    source = log.rename(log.with_suffix(".json"))
    with pytest.raises(api.InputError, match="one of the logs"):
        api.profile(source).export(source, overwrite=True)


def test_a_wrong_ending_names_the_remedy(log, tmp_path):
    profile = api.profile(log)
    with pytest.raises(api.InputError, match=r"end the name in \.csv"):
        profile.export(tmp_path / "spans.xlsx")
