# It drives a page in a Google Chrome that Hunch starts, with a throwaway profile but without costmodel's flags against
#   background traffic.
# It sleeps 0.4 s for each action and 0.6 s for each call, and 2 s after a navigation.
# Hunch refuses a private address unless its origin is allowed. A task with `app.page` gets a new port each time, so
#   serve the page yourself, give `app.url`, and add `--set driver.origin=http://127.0.0.1:8000`.
# Options: `screenshots` (false), `origin` (none).
title: Hunch on a page in Chrome; sleeps 1 s, then returns state with the action
verified: {level: tools, version: 0.8.1, note: On Linux its server lists its tools and can run none}
platforms: [macos]
command: [hunch, serve]
env:
  # Hunch refuses a private address, loopback included, unless its origin is allowed by name.
  HUNCH_RUNTIME_CONFIG: {if: origin, then: {allowed_web_origins: ["{origin}"]}}
install: uv tool install hunch-sdk
opens: url
returns_state: true
state: {pattern: '^Screen now:$'}
reads_void_references: true
own_wait: "fixed:1"
options:
  screenshots: false
  origin: ""
setup:
  - {tool: web_open, args: {isolated: true}}
calls:
  navigate: {tool: web_act, args: {actions: [{action: navigate, url: "{url}"}]}}
  observe: {tool: web_snapshot}
  screenshot: {tool: web_screenshot}
  windows: {tool: web_tabs}
  click: {tool: web_act, args: {actions: [{action: click, ref: "{ref}"}]}}
  type: {tool: web_act, args: {actions: [{action: type, ref: "{ref}", text: "{text}"}]}}
  key: {tool: web_act, args: {actions: [{action: key, key: "{key}", modifiers: "{modifiers}"}]}}
bypasses_gui: [applescript, file_op, trash, quit_app]
snapshot:
  pattern: '^ *\[(?P<ref>e\d+)\] (?P<role>\S+)(?: "(?P<name>.*?)")?(?: val=[''"](?P<value>.*)[''"])?(?: disabled)?$'
  window_pattern: '^\[(\d+)\]'
# Its failures are plain text, with no isError. The line after "Executed:" says what became of the action.
refusals:
  expired: '\AExecuted:\nerror on \w+: .*(?:stale|document changed)'
  refused: '\A(?!Executed:\n)|\AExecuted:\n(?:REFUSED|error on|unknown action)'
  unreadable: '\A(?!=== |opened |\[\d).'
roles:
  StaticText: text
  RootWebArea: document
keys: {ArrowUp: up, ArrowDown: down, ArrowLeft: left, ArrowRight: right}
