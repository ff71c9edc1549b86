"""Runs each `bench_NAME.py` here, or only the NAMEs given. Each has `run()`, which yields `Figure`s."""

import importlib
import sys
from pathlib import Path

known = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
if unknown := set(sys.argv[1:]) - set(known):
    sys.exit(f"no benchmark is named {', '.join(unknown)}; use any of: {', '.join(known)}")

missed = 0
for name in sys.argv[1:] or known:
    print(name, flush=True)
    for figure in importlib.import_module(f"benchmarks.bench_{name}").run():
        verdict = {True: "met", False: "MISSED", None: ""}[figure.met]
        target = f"  (target: {figure.target})" if figure.target else ""
        print(f"  {verdict:7}{figure.what}: {figure.measured}{target}", flush=True)
        missed += verdict == "MISSED"
sys.exit(1 if missed else 0)
