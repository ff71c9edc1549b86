task:
  actions: 4
  measured_episodes: 5
  steps: [{recorded: [{ready_s: 0, readable_s: 0}]}]
model: {latency_s: 2}
driver: {act_s: 1, first_read_s: 0}
