title: phoneshell's fuse
about: >
  phoneshell sleeps, then stops at two matching screenshots. An app that has not begun to redraw by then gives
  two of the old screen.
task:
  actions: {value: 1, basis: assumed}
model:
  basis: assumed
  name: claude-sonnet-5-5
  date: 2026-12-25
  latency_s: 2
  output_tokens: 150
  prefix_tokens: 15000
wait: {value: phoneshell, basis: reported, source: phoneshell's source}
driver:
  observe_s: {value: 0.159, basis: reported, source: phoneshell's budget for a tree read}
  observation_tokens: {value: 600, basis: assumed}
  probes:
    frame_s: {value: 0.072, basis: reported, source: phoneshell's budget for a screenshot}
variants:
  redraws-at-0.3s:
    app: {ready_s: 0.3, basis: assumed}
  redraws-at-0.8s:
    app: {ready_s: 0.8, basis: assumed}
  redraws-at-1.2s:
    app: {ready_s: 1.2, basis: assumed}
