title: Built in. Chrome or Chromium through Playwright; returns state with each action
verified: {level: run, note: Chromium on Linux}
transport: playwright
opens: url
returns_state: true
options:
  screenshots: false
  headless: true
  sandbox: true
