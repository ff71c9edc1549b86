# For macOS, Windows and Linux. Install it with `npm install -g agent-desktop`. Its MCP server came after release 1.1.0.
# It finds the app by name, which is taken from the task's program.
# It waits up to 5 s for a target to be actionable. Over MCP a call cannot ask it to wait after the action.
# `type` sets the value. In the background, `key` is refused unless the app's window is active.
# The argument names `value` and `combo` are inferred from its command line.
# Options: `screenshots` (false), `delivery` (`background` or `foreground`).
title: agent-desktop over MCP; needs a separate look
verified: {level: read, note: From its docs}
command: [agent-desktop, mcp, {if: delivery=foreground, then: --headed}]
env:
  AGENT_DESKTOP_HOME: "{scratch}/agent-desktop"
install: npm install -g agent-desktop
opens: command
returns_state: false
options:
  screenshots: false
  delivery: background
choices:
  delivery: [background, foreground]
calls:
  # A snapshot stops at a depth of 10 unless told otherwise, which is above a GTK 4 calculator's buttons.
  observe: {tool: desktop_snapshot, args: {app: "{app}", max_depth: 50}}
  screenshot: {tool: desktop_screenshot, args: {app: "{app}"}}
  windows: {tool: desktop_list_windows, args: {app: "{app}"}}
  click: {tool: desktop_click, args: {ref_id: "{ref}"}}
  # desktop_type inserts at the caret, and on Windows needs the foreground.
  type: {tool: desktop_set_value, args: {ref_id: "{ref}", value: "{text}"}}
  key: {tool: desktop_press, args: {app: "{app}", combo: "{chord}"}}
tools:
  desktop_find: observe
  desktop_get: observe
  desktop_is: observe
  desktop_list_apps: observe
  desktop_list_surfaces: observe
  desktop_wait: wait
  desktop_status: other
  desktop_skills_get: other
bypasses_gui:
  - desktop_sandbox_exec
  - {tool: desktop_close_app, args: '"force":true'}
  - {tool: desktop_launch, args: '(?i)"([^"]*/)?((ba|z|da|fi)?sh|cmd|powershell|pwsh|[^"/]*term(inal)?)(\.exe)?"'}
snapshot:
  elements: {path: data.tree, ref: ref_id, children: children}
  windows: {path: data, ref: id}
refusals:
  expired: {path: error.code, pattern: "^(?:STALE_REF|SNAPSHOT_NOT_FOUND)$"}
roles:
  radiobutton: radio
  sheet: dialog
  statictext: text
  textfield: textbox
keys: {Enter: return, ArrowUp: up, ArrowDown: down, ArrowLeft: left, ArrowRight: right}
