title: Low reasoning effort that loops
about: >
  Gemini 3 Flash Preview on OSWorld. At low effort each call is shorter, but so many actions are tried again that
  the task takes longer and costs more.
task:
  actions: {value: 31.52, basis: reported, source: "cua-speedrun: medium's responses, less the answer"}
model:
  name: {value: gemini-3-flash-preview, basis: reported, source: cua-speedrun}
  date: {value: 2026-12-25, basis: assumed}
  first_token_s: {value: 4.96, basis: fitted, source: to the time at medium effort}
  tokens_per_s: {value: 150, basis: assumed}
  output_tokens: {value: 28.5, basis: reported, source: "low effort: 1,598 over 56.02 responses"}
  prefix_tokens: {value: 3000, basis: assumed, source: not published}
  prefix_cached: {value: false, basis: assumed}
  cache:
    basis: assumed
    source: the implicit cache promises neither a hit nor a lifetime
    miss_rate: 0.5
    lifetime_s: 300
wait: {value: "fixed:2", basis: reported, source: "cua-speedrun, Table 2"}
driver:
  observe_s: {value: 0.515, basis: reported, source: "a click with its screenshot, less the wait"}
  screenshot: {value: 1920x1080, basis: reported, source: cua-speedrun}
variants:
  medium:
    model:
      reasoning_tokens: {value: 98.3, basis: reported, source: "4,125 over 32.52 responses, less low effort's output"}
  low:
    agent:
      retry_rate: {value: 0.427, basis: fitted, source: to the responses at low effort}
