task: {actions: 4, measured_episodes: 5}
model: {latency_s: 2}
driver: {act_s: 1}
