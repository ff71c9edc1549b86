format_version: 1
title: Every key of version 1, for an MCP server
verified: {level: read, version: 1.50, note: Made up}
platforms: [linux, macos]
server_name: sample
transport: mcp
command: [sample-server, --settings, "{scratch}/settings.json", {if: settle, then: --settle, else: --no-settle}]
daemon: [sample-daemon]
env: {SAMPLE_MODE: "{mode}"}
files:
  settings.json: {retries: 3, verbose: false}
install: pip install sample-server
opens: url
returns_state: {if: settle, then: true, else: false}
state: {path: fresh}
reads_void_references: true
screenshots_void_references: false
own_wait: {if: settle, then: "fixed:0.5"}
reported_wait:
  timed_out: wait.timed_out
  no_reaction: {path: wait.reacted, pattern: "false"}
  ready: wait.reacted
  elapsed_ms: wait.elapsed_ms
options: {settle: true, mode: background}
choices: {mode: [background, foreground]}
setup:
  - {tool: begin, capture: {session: id}}
teardown:
  - {tool: end, args: {session: "{session}"}}
capture: {snapshot: snapshot}
calls:
  observe: {tool: look}
  tree: {tool: look, args: {picture: false}}
  screenshot: {tool: picture, image_link: {pattern: 'saved (\S+)'}}
  windows: {tool: windows}
  click: {tool: press, args: {element: "{ref:int}", snapshot: "{snapshot}", times: 1}}
  type: {tool: fill, args: {element: "{ref}", text: "{text}"}}
  key: {tool: keys, args: {chord: "{chord}"}}
  navigate: {tool: open, args: {url: "{url}"}}
tools: {drag: act, find: observe, pause: wait, status: other}
bypasses_gui:
  - shell
  - {tool: open, args: '"url":"javascript:'}
overlay: ^Sample cursor$
snapshot:
  elements: {path: elements, ref: id, role: kind, name: title, value: content, children: inside}
  windows: {path: windows, ref: id}
  partial: [truncated, {pattern: "^cut short"}]
refusals:
  expired: stale element
  refused: {path: refused}
  unreadable: {pattern: cannot read}
roles: {push button: button}
keys: {Enter: Return}
key_separator: "-"
