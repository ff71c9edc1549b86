task: {actions: 4}
model: {name: claude-sonnet-4-6, latency_s: 2}
driver: {act_s: 1, screenshot: 1280x800, first_screenshot: false}
