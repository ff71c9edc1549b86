title: Hunch's disturbance benchmark, on one Mac
source: Hunch, "Do macOS agents hijack your screen? Benchmarking focus-free computer use", July 2026
tasks: 11
rules: [completed]
notes:
  - Claude Sonnet drove Hunch 8eed22a, Peekaboo 3.9.8 and cua-driver 0.12.6. Hunch's makers chose the tasks and ran them.
  - A run that timed out was billed nothing, so the costs are floors. The number of timeouts is known for cua-driver alone.
  - Disturbance was counted, but did not fail a trial, and neither did going round the GUI.
variants:
  Hunch:
    passed: 53
    trials: 54
    total_cost_usd: 6.03
    cost_is_floor: true
    disturbance: {focus_switches: 14, cursor_moves: 3}
  Peekaboo:
    passed: 41
    trials: 53
    total_cost_usd: 31.03
    cost_is_floor: true
    disturbance: {focus_switches: 80, cursor_moves: 46}
  cua-driver:
    passed: 31
    trials: 54
    total_cost_usd: 37.42
    cost_is_floor: true
    timed_out: 20
    disturbance: {focus_switches: 97, cursor_moves: 71}
