# For macOS and Python 3.12. Install it with `pip install 'arc-cua[macos]'`.
# Its settle ends on the first of: a reaction and then 0.15 s of quiet; no reaction by 0.6 s; 2 s. What it reports of
#   that wait is kept in the run.
# It refuses an action as `changed` or `stale` when the screen has moved on, and sends the fresh state with the refusal.
# Its `key` and `screenshot` calls were only read. The rest ran on its real server.
# Options: `screenshots` (false), `settle` (true; without it an action returns no state).
title: arc-cua over MCP; settles, then returns state with the action
verified: {level: server, version: 0.1.1, note: Its real server and settle over a fake app on Linux}
platforms: [macos]
server_name: arc-cua
command: [arc-cua, mcp]
install: pip install 'arc-cua[macos]'
opens: command
returns_state: {if: settle, then: true, else: false}
state: {path: fresh}
snapshots_kept: 64
own_wait: {if: settle, then: arc}
reported_wait:
  timed_out: settled.timed_out
  no_reaction: {path: settled.reacted, pattern: "false"}
  ready: settled.reacted
  elapsed_ms: settled.elapsed_ms
options:
  screenshots: false
  settle: true
capture:
  snapshot: snapshot
teardown:
  - {tool: release, args: {pid: "{pid}"}}
calls:
  observe: {tool: observe, args: {pid: "{pid}", screenshot: "{screenshots}"}}
  tree: {tool: observe, args: {pid: "{pid}"}}
  screenshot: {tool: screenshot, args: {pid: "{pid}"}}
  windows: {tool: windows, args: {pid: "{pid}"}}
  click: {tool: act, args: {snapshot: "{snapshot}", action: CLICK, element: "{ref}", settle: "{settle}"}}
  type:
    tool: act
    args: {snapshot: "{snapshot}", action: SET_VALUE, element: "{ref}", value: "{text}", settle: "{settle}"}
  key: {tool: press, args: {pid: "{pid}", snapshot: "{snapshot}", keys: "{chord:upper}", settle: "{settle}"}}
tools:
  apps: observe
  commands: observe
  settle: wait
  wait: wait
  click_at: act
  drag: act
  scroll_at: act
  type_text: act
  run_command: act
  release: other
  status: other
# run_command picks an item of the app's menu bar.
bypasses_gui: []
snapshot:
  elements: {path: elements, ref: id}
  windows: {path: windows, ref: window_id}
refusals:
  expired: '^\{"(status":"(changed|stale)|code":"snapshot_expired)"'
roles:
  TextField: textbox
  TextArea: textbox
  SecureTextField: textbox
  SearchField: searchbox
  RadioButton: radio
  PopUpButton: combobox
  StaticText: text
  Sheet: dialog
keys:
  Control: CTRL
  Meta: MOD
  ArrowUp: ARROW_UP
  ArrowDown: ARROW_DOWN
  ArrowLeft: ARROW_LEFT
  ArrowRight: ARROW_RIGHT
  PageUp: PAGE_UP
  PageDown: PAGE_DOWN
