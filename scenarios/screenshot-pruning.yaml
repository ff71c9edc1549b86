title: Pruning old screenshots
about: >
  Dropping a screenshot shortens the context, but loses the cache from that point on. Anthropic suggests keeping
  three, and pruning once in 25 turns.
task:
  actions: {value: 100, basis: assumed}
model:
  basis: assumed
  name: claude-sonnet-5-5
  date: 2026-12-25
  latency_s: 3
  output_tokens: 150
  prefix_tokens: 15000
driver: {basis: assumed, act_s: 0.3, observation_tokens: 50, screenshot: 1280x800}
variants:
  keep-all:
  prune-every-turn:
    model: {cache: {keep_screenshots: 3, prune_every: 1, basis: assumed}}
  prune-every-25:
    model: {cache: {keep_screenshots: 3, prune_every: 25, basis: reported, source: Anthropic's advice}}
