# For macOS. Install it with `uv tool install hunch-sdk`: it needs an older `mcp` than costmodel does, so it must have
#   an environment of its own. On Linux its server lists its tools, but every call fails on a Mac import.

# It sleeps 0.6 s for each action and 0.8 s for each call.
# An action usually returns only the lines that changed. A replay then reads the whole tree, so its device time and
#   tokens are higher than those of an agent that makes do with the changes.
# `key` is refused in the background. In the foreground Hunch asks you before each one.
# A screenshot is of the whole screen.
# Options: `screenshots` (false), `delivery` (`background` or `foreground`).
title: Hunch on Mac apps; sleeps 1.4 s, then returns what changed
verified: {level: tools, version: 0.8.1, note: On Linux its server lists its tools and can run none}
platforms: [macos]
server_name: hunch
command: [hunch, serve]
env:
  HUNCH_SIMULTANEOUS: {if: delivery=background, then: "1", else: ""}
install: uv tool install hunch-sdk
opens: command
returns_state: true
# More often it returns only the lines that changed, and then the whole tree is read again.
state: {pattern: '^Screen now:$'}
own_wait: "fixed:1.4"
options:
  screenshots: false
  delivery: background
choices:
  delivery: [background, foreground]
calls:
  observe: {tool: snapshot, args: {app: "pid:{pid}"}}
  screenshot: {tool: screenshot}
  click: {tool: act, args: {actions: [{action: click, ref: "{ref}"}]}}
  type: {tool: act, args: {actions: [{action: type, ref: "{ref}", text: "{text}"}]}}
  # It is refused in the background. In the foreground Hunch asks the user first.
  key:
    tool: act
    args: {actions: [{action: key, key: "{key}", modifiers: "{modifiers}"}], reason: A replay presses a key}
tools:
  find: observe
  list_apps: observe
  clipboard_get: observe
  app_capabilities: observe
  web_snapshot: observe
  web_screenshot: observe
  web_tabs: observe
  launch_app: act
  quit_app: act
  focus_app: act
  web_open: act
  web_act: act
  web_switch_tab: act
  simultaneous_mode: other
  notify_user: other
  request_focus: other
bypasses_gui: [applescript, file_op, trash, quit_app]
snapshot:
  # The name is the title, or else the description.
  pattern:
    - '^ *\[(?P<ref>e\d+)\] (?P<role>\S+) "(?P<name>.*?)"(?: \(.*?\))?(?: val=[''"](?P<value>.*)[''"])?(?: disabled)?$'
    - '^ *\[(?P<ref>e\d+)\] (?P<role>\S+)(?: \((?P<name>.*?)\))?(?: val=[''"](?P<value>.*)[''"])?(?: disabled)?$'
# Its failures are plain text, with no isError. The line after "Executed:" says what became of the action.
refusals:
  expired: '\A(?:Executed:\nref \S+|ref) is stale'
  refused: '\A(?!Executed:\n)|\AExecuted:\n(?:error on|unknown action|refused|skipped|e\d+(?: not pressable| is a terminal|: .*(?:skipped|did not change)))'
  unreadable: '\A(?![\s\S]*^=== ).'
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
  AXSecureTextField: textbox
  AXSheet: dialog
  AXSlider: slider
  AXStaticText: text
  AXTextArea: textbox
  AXTextField: textbox
keys: {Enter: return, Meta: command, Control: control, Alt: option, Shift: shift, ArrowUp: up, ArrowDown: down, ArrowLeft: left, ArrowRight: right}
