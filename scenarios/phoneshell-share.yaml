title: The phone's share of a task
about: >
  phoneshell's authors predict that the device takes at least a quarter of a task. This holds their own budget for
  a step against their own board. Every turn is given a device step, which can only overstate the share.
driver:
  act_s: {uniform: [1.3, 1.5], basis: reported, source: phoneshell's budget for a step}
variants:
  kimi-k3:
    task: {actions: 5.1, basis: reported, source: phoneshell's board}
    model: {latency_s: 9.73, basis: fitted, source: to the board's 66.5 s}
  gpt-5.1:
    task: {actions: 4.8, basis: reported, source: phoneshell's board}
    model: {latency_s: 5.34, basis: fitted, source: to the board's 37.7 s}
  claude-opus-4.8:
    task: {actions: 4.4, basis: reported, source: phoneshell's board}
    model: {latency_s: 7.54, basis: fitted, source: to the board's 46.9 s}
  qwen3-max:
    task: {actions: 5.6, basis: reported, source: phoneshell's board}
    model: {latency_s: 5.39, basis: fitted, source: to the board's 43.4 s}
  gemini-3.1-pro:
    task: {actions: 4.8, basis: reported, source: phoneshell's board}
    model: {latency_s: 6.94, basis: fitted, source: to the board's 47.0 s}
  deepseek-v3.2:
    task: {actions: 6.7, basis: reported, source: phoneshell's board}
    model: {latency_s: 7.65, basis: fitted, source: to the board's 68.3 s}
