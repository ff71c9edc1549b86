title: Instant screenshots make the agent slower
about: >
  GPT-6 Astra on OSWorld, under the standard runtime and under FastCUA. Only the runtime differs. Inputs are fitted
  to the batch counts and the asked-for waits, and to neither run's time or cost.
task:
  actions: {value: 19.1, basis: reported, source: "cua-speedrun, Table 11"}
model:
  name: {value: gpt-6-astra, basis: reported, source: cua-speedrun}
  date: {value: 2026-12-25, basis: assumed}
  latency_s: {value: 10.19, basis: assumed, source: "as at medium effort: 90.2 s, less 6.3 batches of 2.515 s, over 7.3 calls"}
  output_tokens: {value: 187, basis: assumed, source: "as at medium effort: 1,366 over 7.3 calls"}
  prefix_tokens: {value: 15000, basis: assumed, source: not published; as in arc-vs-cua}
app:
  ready_s: {median: 0.0138, p95: 0.1, basis: fitted, source: "the median to FastCUA's batches; p95 is the paper's 100 ms"}
driver:
  screenshot: {value: 1920x1080, basis: reported, source: cua-speedrun}
agent:
  batch_size: {uniform: [2.5, 4.5], basis: fitted, source: to the standard runtime's batches}
  sleep_s: {samples: [0, 0, 0, 0, 0.956], basis: fitted, source: to the standard runtime's asked-for waits}
  second_look_sleep_s: {value: 1.547, basis: fitted, source: to FastCUA's asked-for waits}
variants:
  standard:
    wait: {value: "fixed:2", basis: reported, source: "cua-speedrun, Table 2"}
    driver:
      observe_s: {value: 0.515, basis: reported, source: "a click with its screenshot, less the wait"}
  fastcua:
    wait: {value: none, basis: reported, source: cua-speedrun}
    driver:
      observe_s: {value: 0.028, basis: reported, source: a click with its screenshot}
