# Built in, on Playwright. It uses `COSTMODEL_BROWSER` if that is set, or else the Chrome or Chromium that is installed,
#   or else Playwright's own. Each episode has a fresh context.
# A look is the ARIA snapshot of the page that last opened or was switched to. A script dialog appears as a `dialog`
#   with buttons `OK` and `Cancel`. An action that closes its own page is done, and the next look is of the page before.
# Playwright waits up to 5 s for a target to be visible, still, enabled and uncovered, and for a navigation to load.
#   That is act time.
# Change events come from the DOM and from typing. They miss a canvas, a CSS animation and a shadow root.
# Options: `screenshots` (false), `headless` (true), `sandbox` (true, but off for root).
title: Built in. Chrome or Chromium through Playwright; returns state with each action
verified: {level: run, note: Chromium on Linux}
transport: playwright
opens: url
returns_state: true
options:
  screenshots: false
  headless: true
  sandbox: true
