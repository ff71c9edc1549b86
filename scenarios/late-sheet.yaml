title: A sheet that opens late
about: >
  A click changes the window at once, and a sheet follows. arc-driver's settle ends in the quiet between the two,
  and its next action is refused. cua-driver's window poll catches the sheet, and pays a second on the plain click
  that follows. Both return state here, so that only their own waits differ.
task:
  basis: assumed
  steps:
    - {label: opens the sheet, first_change_s: 0, ready_s: 0.3, opens_window: true}
    - {label: plain click}
model:
  basis: assumed
  source: the article's calculator
  name: claude-sonnet-5-5
  date: 2026-12-25
  latency_s: 3
  output_tokens: 150
  prefix_tokens: 15000
driver:
  observation_tokens: {value: 1300, basis: reported, source: the article's estimate}
agent:
  notice_rate: {value: 0, basis: assumed, source: the first change looks like the result}
variants:
  arc:
    driver: {basis: reported, source: arc-cua's docs, act_s: 0.012, observe_s: 0.026, own_wait: arc, refuses_stale: true}
  cua:
    driver: {basis: reported, source: trycua/cua pull request 3929, act_s: 0.078, own_wait: cua}
