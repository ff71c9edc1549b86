extends: cua-driver
title: cua-driver 0.32 over MCP, to compare releases with
verified: {level: run, version: 0.32.0, note: On Linux}
command: [cua-driver-0.32, mcp, --direct, {if: overlay, else: --no-overlay}]
install: python tools/install_drivers.py
