title: phoneshell's leaderboard of six models on a phone
source: phoneshell, site/results.json
tasks: 58
rules: [completed]
notes:
  - Each model ran each task once.
variants:
  Kimi K3: {passed: 56, trials: 58, turns: 5.1, time_s: 66.5, total_cost_usd: 2.3851}
  GPT-5.1: {passed: 53, trials: 58, turns: 4.8, time_s: 37.7, total_cost_usd: 0.5079}
  Claude Opus 4.8: {passed: 53, trials: 58, turns: 4.4, time_s: 46.9, total_cost_usd: 4.4039}
  Qwen3 Max: {passed: 52, trials: 58, turns: 5.6, time_s: 43.4, total_cost_usd: 0.3823}
  Gemini 3.1 Pro Preview: {passed: 54, trials: 58, turns: 4.8, time_s: 47.0, total_cost_usd: 1.3326}
  DeepSeek V3.2: {passed: 54, trials: 58, turns: 6.7, time_s: 68.3, total_cost_usd: 0.1451}
