title: Cursor styles
about: >
  From 0.34, cua-driver clicks only when its overlay cursor has arrived. The figure for classic is a lower bound,
  because its real path curves.
task:
  actions: {value: 10, basis: assumed}
model:
  basis: assumed
  source: the article's calculator
  name: claude-sonnet-5-5
  date: 2026-12-25
  latency_s: 3
  output_tokens: 150
  prefix_tokens: 15000
  image_rule: area
driver:
  act_s: {value: 1.109, basis: reported, source: "arc-cua's benchmark of cua-driver 0.32, macOS"}
  observe_s: {value: 0.15, basis: fitted, source: "in arc-vs-cua, to the article's time ratios"}
  returns_state: {value: false, basis: reported, source: cua-driver 0.34}
  observation_tokens: {value: 900, basis: reported, source: the article's estimate}
  screenshot: {value: 700x892, basis: reported, source: "the article's estimate, 832 tokens"}
  ack_tokens: {value: 50, basis: fitted, source: "in arc-vs-cua, to the article's cost ratios"}
  cursor:
    distance_pt: {uniform: [20, 1200], basis: assumed}
    target_pt: {value: 24, basis: reported, source: cua-driver's default}
variants:
  no-overlay:
    driver: {cursor: null}
  reduced:
    driver: {cursor: {style: reduced, basis: assumed}}
  signature_arc:
    driver: {cursor: {style: signature_arc, basis: assumed}}
  comet_swoop:
    driver: {cursor: {style: comet_swoop, basis: assumed}}
  spring_settle:
    driver: {cursor: {style: spring_settle, basis: assumed}}
  adaptive:
    driver: {cursor: {style: adaptive, basis: assumed}}
  magnetic:
    driver: {cursor: {style: magnetic, basis: assumed}}
  fixed:
    driver: {cursor: {style: fixed, basis: assumed}}
  classic:
    driver: {cursor: {style: classic, basis: assumed}}
