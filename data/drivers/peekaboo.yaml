# For macOS 15 or later. Install it with `brew install peekaboo`.
# Every look has a screenshot.
# `type` sets the value. `window-poll` cannot be used with it.
# Its tools change from release to release, which `doctor --driver peekaboo` will show.
title: Peekaboo over MCP; needs a separate look, which has a screenshot
verified: {level: read, note: From its source and docs}
platforms: [macos]
command: [peekaboo, mcp]
install: brew install peekaboo
opens: command
returns_state: false
capture:
  snapshot: {pattern: '^Snapshot ID: (\S+)$'}
calls:
  observe: {tool: see, args: {app_target: "PID:{pid}"}}
  screenshot: {tool: image, args: {app_target: "PID:{pid}", format: data}}
  click: {tool: click, args: {"on": "{ref}", snapshot: "{snapshot}"}}
  type: {tool: set_value, args: {"on": "{ref}", value: "{text}", snapshot: "{snapshot}"}}
  # Later releases deliver a key in the background only to a snapshot; earlier ones take the process.
  key:
    tool: press
    args:
      if: press.snapshot
      then: {key: "{key}", modifiers: "{modifiers}", snapshot: "{snapshot}"}
      else: {key: "{key}", modifiers: "{modifiers}", pid: "{pid}"}
tools:
  inspect_ui: observe
  verify_state: observe
  capture: observe
  type: act
  action: act
  scroll: act
  drag: act
  move: act
  paste: act
  sleep: wait
  permissions: other
snapshot:
  role_heading: '^(\S.*) \(\d+ found, \d+ actionable\):$'
  # An element with no title or label shows its value in place of one.
  pattern:
    - '^  (?P<ref>\S+) - "value: (?P<value>.*?)" - at \('
    - '^  (?P<ref>\S+)(?: - "(?P<name>.*?)")? - at \(.*?\) size \S+(?: - value: "(?P<value>.*?)"(?= - |$))?'
refusals:
  expired: '\A.*(?:not found in current snapshot|No active (?:UI )?snapshot|Snapshot \S+ not found|[Ss]napshot is stale)'
roles:
  AXButton: button
  AXCheckBox: checkbox
  AXComboBox: combobox
  AXLink: link
  AXMenuItem: menuitem
  AXPopUpButton: combobox
  AXRadioButton: radio
  AXRow: row
  AXSearchField: searchbox
  AXSheet: dialog
  AXSlider: slider
  AXStaticText: text
  AXTextArea: textbox
  AXTextField: textbox
  textField: textbox
keys: {Enter: Return, Meta: cmd, Control: ctrl, Alt: alt, Shift: shift, ArrowUp: up, ArrowDown: down, ArrowLeft: left, ArrowRight: right}
