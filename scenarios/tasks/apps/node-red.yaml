# Node-RED's editor, which hears from its server over a WebSocket. It starts with no flows for each episode.
install: {npm: node-red@4.1.18}
url: http://127.0.0.1:{port}/?access_token={secret}
serve: [node-red, --userDir, "{scratch}", --settings, node-red.cjs, --port, "{port}", --no-telemetry]
