title: An app that is sometimes slow
about: A starting point for your own scenario, and for tune. Every input is assumed.
basis: assumed
task: {actions: 12}
model:
  name: claude-sonnet-5-5
  latency_s: {median: 3, p95: 7}
  output_tokens: {median: 150, p95: 400}
  prefix_tokens: 15k
app:
  ready_s: {median: 250ms, p95: 2s}
  first_change_s: {median: 150ms, p95: 1.5s}
driver:
  act_s: 80ms
  observe_s: 30ms
  observation_tokens: 1300
  probes: {tree_s: 30ms, frame_s: 60ms, windows_s: 10ms}
wait: arc
