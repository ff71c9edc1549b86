title: arc-driver against cua-driver
about: >
  arc-driver returns the new state with each action. cua-driver needs a separate look, which is one more
  model call. Its agent looks after every action, after every other one, or never.
task:
  actions: {value: 10, basis: assumed, source: the article's calculator}
model:
  basis: assumed
  source: the article's calculator
  latency_s: 3
  output_tokens: 150
  prefix_tokens: 15000
  image_rule: area
  prices:
    basis: reported
    source: Sonnet 5.5 as the article prices it, with reads at 0.1x of input
    input: 2
    output: 10
    cache_read: 0.2
    cache_write: 2.5
variants:
  arc:
    driver:
      act_s: {value: 0.0546, basis: assumed, source: "one example result in arc-cua's docs, 214.6 ms, less its wait"}
      own_wait: {value: arc, basis: reported, source: "arc-cua 0.1.1; 160 ms on an app that is ready at once"}
      returns_state: {value: true, basis: reported, source: arc-cua 0.1.1}
      observation_tokens: {value: 1300, basis: reported, source: the article's estimate}
  cua:
    driver: &cua
      act_s: {value: 0.109, basis: reported, source: "arc-cua's benchmark of cua-driver 0.32 on macOS, 1,109 ms, less its wait"}
      own_wait: {value: cua, basis: reported, source: "cua-driver 0.32 on macOS; 1 s if no window opens"}
      observe_s: {value: 0.15, basis: fitted, source: to the article's time ratios}
      returns_state: {value: false, basis: reported, source: cua-driver 0.32}
      observation_tokens: {value: 900, basis: reported, source: the article's estimate}
      screenshot: {value: 700x892, basis: reported, source: "the article's estimate, 832 tokens"}
      ack_tokens: {value: 50, basis: fitted, source: to the article's cost ratios}
    agent:
      look_rate: {value: 1, basis: assumed}
  cua-half:
    driver: *cua
    agent:
      look_rate: {value: 0.5, basis: assumed}
  cua-blind:
    driver: *cua
    agent:
      look_rate: {value: 0, basis: assumed}
