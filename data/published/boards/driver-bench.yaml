title: Cua Driver Bench, macOS, in the background
source: Cua's launch results for Driver Bench, as given in "Cua launches Driver Bench for desktop agents without user interruptions"
tasks: 8
rules: [completed, gui_only, undisturbed]
notes:
  - Claude Sonnet 5.5 drove each driver, within 360 s and 45 turns. Cua ran Codex, and Scale ran the others.
  - Cua wrote the tasks and the scorer, and tuned its own driver on them.
  - Of browser-use's 40 trials, 32 were completed and GUI-only; 31 of those disturbed the user.
  - The board driver-bench-foreground has different tasks, so the two are not like for like.
variants:
  Cua Driver: {passed: 23, trials: 40}
  Codex: {passed: 13, trials: 40}
  agent-desktop: {passed: 8, trials: 40}
  browser-use: {passed: 1, trials: 40}
