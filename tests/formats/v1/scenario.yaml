format_version: 1
title: Every key of version 1
about: Each variant is small enough to work out by hand.
basis: assumed
source: made up
task: {actions: 2}
model:
  latency_s: {value: 2, basis: measured, source: a stopwatch}
  output_tokens: 100
  prefix_tokens: 1k
  prices: {input: 2, output: 10, cache_read: 0.2, cache_write: 2.5, cache_write_1h: 4}
driver: {act_s: 500ms, observe_s: 0.25, observation_tokens: 400}
variants:
  plain:
  separate look:
    task: {other_s: 1, budget_s: 1min, budget_turns: 5, success_rate: 100%}
    model: {first_token_s: 1, tokens_per_s: 100, reasoning_tokens: 100, prefix_cached: false}
    driver: {startup_s: 3, returns_state: false, first_observation_tokens: 0, ack_tokens: 50}
    agent: {look_rate: 50%}
    wait: fixed:1
  named:
    model:
      name: claude-sonnet-4-6
      date: 2026-05-01
      image_rule: area
      cache: {enabled: true, lifetime_s: 1h, min_tokens: 0, miss_rate: 0, keep_screenshots: 9, prune_every: 2}
    driver: {screenshot: 750x100}
  tiered:
    model:
      cache: {enabled: false}
      prices:
        tiers:
          - {above_tokens: 2000, input: 4, output: 20, cache_read: 0.4, cache_write: 5, cache_write_1h: 8}
  late app:
    app: {reacts: true, ready_s: 1.5, first_change_s: 0.1, opens_window: false, changed_share: 0.5}
    driver: {refuses_stale: false}
    agent: {second_looks: 3, second_look_sleep_s: 1, sleep_s: 0.5, notice_rate: 1, repeat_rate: 0, retry_rate: 0}
  batched:
    app: {churn_every_s: 1, churn_share: 1%}
    agent: {batch_size: 2}
    driver:
      own_wait: fixed:0.1
      cursor: {style: fixed, distance_pt: 100, target_pt: 24}
  steps:
    task:
      steps:
        - label: open
          think_s: 1
          act_s: {uniform: [1, 1]}
          observe_s: {samples: [0.5, 0.5]}
          observation_tokens: {median: 400, p95: 400}
          ack_tokens: 0
          screenshot: false
          reacts: true
          ready_s: 0
          first_change_s: 0
          opens_window: true
          changed_share: 1
          churn_every_s: 10
          churn_share: 0
        - needs_look: true
          recorded:
            - {ready_s: 0, changes_s: [0], repaints: [[0, 0.5]], window_s: 0}
            - {churn_from_s: 5, churn_every_s: 1, churn_share: 0.01}
  quiet:
    app: {reacts: false}
    driver: {probes: {change_s: 0, tree_s: 1, frame_s: 1, windows_s: 1}}
    wait: {kind: quiet, quiet_s: 0.1, reaction_s: 0.5, cap_s: 2, every_s: 0.1}
  window poll:
    wait: window-poll:every_s=0.1,cap_s=1
  stable frames:
    wait: {kind: stable-frames, sleep_s: 0.5, every_s: 0.25, threshold: 1%, cap_s: 3}
  until:
    wait: {kind: until, every_s: 0.1, cap_s: 5}
  no sleep:
    wait: {kind: fixed, seconds: 0}
