"""Serves Datasette on loopback, with made-up trees: `python datasette_site.py PORT FOLDER`."""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from datasette.cli import cli

PORT, DATABASE = sys.argv[1], Path(sys.argv[2], "park.db")
SPECIES, AREAS = ("Oak", "Elm", "Ash", "Yew", "Fir"), ("North", "South", "Lake")

with closing(sqlite3.connect(DATABASE)) as database, database:
    database.execute("create table trees (id integer primary key, species text, area text, height integer)")
    trees = [(number, SPECIES[number % 5], AREAS[number % 3], 3 + number * 7 % 29) for number in range(1, 61)]
    database.executemany("insert into trees values (?, ?, ?, ?)", trees)
cli(["serve", str(DATABASE), "--host", "127.0.0.1", "--port", PORT, "--setting", "default_page_size", "20"])
