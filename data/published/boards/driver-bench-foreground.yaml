title: Cua Driver Bench, macOS, in the foreground
source: Cua's launch results for Driver Bench, as given in "Cua launches Driver Bench for desktop agents without user interruptions"
tasks: 10
rules: [completed, gui_only]
notes:
  - Claude Sonnet 5.5 drove each driver, within 360 s and 45 turns. Cua ran Codex, and Scale ran the others.
  - Cua wrote the tasks and the scorer, and tuned its own driver on them.
  - The source lists the rules of a background pass only. A foreground pass is taken to need the first two.
variants:
  Cua Driver: {passed: 39, trials: 50}
  Codex: {passed: 16, trials: 30}
  agent-desktop: {passed: 35, trials: 50}
  browser-use: {passed: 32, trials: 50}
