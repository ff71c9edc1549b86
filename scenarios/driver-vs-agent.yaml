title: 8× in the driver becomes 1.7× in the agent
about: >
  The same two drivers with no model in the loop, and with one. Most of an agent's time was never in the driver.
task:
  actions: {value: 10, basis: assumed, source: the article's calculator}
model:
  basis: assumed
  source: the article's calculator
  name: claude-sonnet-5-5
  date: 2026-12-25
  latency_s: 3
  output_tokens: 150
  prefix_tokens: 15000
  image_rule: area
variants:
  arc:
    driver: &arc
      act_s: {value: 0.0546, basis: assumed, source: "one example result in arc-cua's docs, 214.6 ms, less its wait"}
      own_wait: {value: arc, basis: reported, source: "arc-cua 0.1.1; 160 ms on an app that is ready at once"}
      observation_tokens: {value: 1300, basis: reported, source: the article's estimate}
  cua:
    driver: &cua
      act_s: {value: 0.567, basis: fitted, source: "to the 8× of arc-cua's form task, with a look after each action"}
      own_wait: {value: cua, basis: reported, source: "cua-driver 0.32 on macOS; 1 s if no window opens"}
      observe_s: {value: 0.15, basis: fitted, source: "in arc-vs-cua, to the article's time ratios"}
      returns_state: {value: false, basis: reported, source: cua-driver 0.32}
      observation_tokens: {value: 900, basis: reported, source: the article's estimate}
      screenshot: {value: 700x892, basis: reported, source: "the article's estimate, 832 tokens"}
      ack_tokens: {value: 50, basis: fitted, source: "in arc-vs-cua, to the article's cost ratios"}
    agent:
      look_rate: {uniform: [0, 1], basis: assumed, source: "not published, so any rate is as likely"}
  arc-alone:
    driver: *arc
    model: &no-model {basis: assumed, source: no model in the loop, latency_s: 0, prices: {input: 0, output: 0, cache_read: 0, cache_write: 0}}
  cua-alone:
    driver: *cua
    model: *no-model
