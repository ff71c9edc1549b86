"""Copies one SQLite database over another that may be in use: `python restore_database.py FROM TO`."""

import sqlite3
import sys
from contextlib import closing

with closing(sqlite3.connect(sys.argv[1])) as seed, closing(sqlite3.connect(sys.argv[2])) as live:
    seed.backup(live)
