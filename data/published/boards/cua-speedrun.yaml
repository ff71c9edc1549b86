title: cua-speedrun, models and efforts on 50 OSWorld tasks
source: Aggarwal, Jang, Welleck, Fried, Salakhutdinov and Koh, cua-speedrun (arXiv 2609.40284), Tables 4, 5, 7, 8 and 11
tasks: 50
notes:
  - The two rows of Astra at low effort are means over five seeds. They differ in the runtime, and so in its wait.
  - Turns are the paper's model responses.
variants:
  Astra low: {score: 90.82%, time_s: 89.54, cost_usd: 0.531, wait: standard}
  Astra low on FastCUA: {score: 90.42%, time_s: 99.02, cost_usd: 0.908, wait: FastCUA}
  Astra medium: {score: 89.6%, time_s: 90.2, cost_usd: 0.600}
  Astra xhigh: {score: 91.6%, time_s: 126.8, cost_usd: 0.708}
  Opus 5 low: {score: 87.6%, time_s: 85.9, cost_usd: 0.390, turns: 16.08}
  Opus 5 high: {score: 91.6%, time_s: 136.0, cost_usd: 0.661, turns: 20.62}
  Sonnet 5 low: {score: 75.8%, time_s: 129.4, cost_usd: 0.294, turns: 24.16}
  Sonnet 5 high: {score: 89.6%, time_s: 140.8, cost_usd: 0.309, turns: 22.28}
  Gemini 3.8 Flash low: {score: 91.6%, time_s: 127.1, cost_usd: 0.108, turns: 18.52}
  Gemini 3.8 Flash medium: {score: 91.6%, time_s: 250.1, cost_usd: 0.221, turns: 29.10}
  Gemini 3 Flash Preview low: {score: 33.6%, time_s: 492.2, cost_usd: 1.401, turns: 56.02}
  Gemini 3 Flash Preview medium: {score: 57.6%, time_s: 268.0, cost_usd: 0.592, turns: 32.52}
