extends: cua-driver
title: cua-driver 0.34 over MCP, to compare releases with
verified: {level: run, version: 0.34.0, note: On Linux}
command: [cua-driver-0.34, mcp, --direct, {if: overlay, else: --no-overlay}]
install: python tools/install_drivers.py
