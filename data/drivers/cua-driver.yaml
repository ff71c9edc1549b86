# A look reads the app's front window.
# A background click returns after about 0.3 s, so any quicker reaction is over before a wait starts. On macOS it is
#   reported to poll for a new window for a second.
# `type` sets the value, which also presses Enter in a GTK entry. `key`, `scroll`, and double and right clicks bring the
#   window to the foreground. `key` names the window, which its source requires on macOS.
# A foreground click raises the app, and leaves it the focus and the pointer.
# The other actions that it has are `click` and `select`.
# It runs with `--direct`. On macOS that uses the Accessibility and Screen Recording permissions of the program that
#   started costmodel, such as your terminal, and not those of CuaDriver.app. This is from its help, and was not run.
# In 0.32 and 0.34 a wait's screenshot voids the agent's references. Renewing them is counted as `other` time.
# With the overlay on, `--wait arc` sees the cursor's animation as a change.
# A read gives up on the tree after a second, and returns what it has. On a large app or a busy machine, such a look can
#   be stale or lack the target.
# Options: `screenshots` (true), `delivery` of clicks (`background` or `foreground`), `overlay` (false; true shows its
#   moving cursor, which a click waits for), `walk_ms` (how long a read may take over the tree; 0 is the driver's own).
title: cua-driver 0.37 over MCP; needs a separate look
verified: {level: run, version: 0.37.0, note: On Linux}
server_name: cua-driver
command: [cua-driver, mcp, --direct, {if: overlay, else: --no-overlay}]
install: pip install cua-driver
opens: command
uses_display: true
returns_state: false
reads_void_references: true
# They do in 0.32 and 0.34, which are told from later versions by this parameter.
screenshots_void_references: {if: get_window_state.display_only, then: false, else: true}
# On macOS a click polls a second for new windows. On Linux it watches the focus for about 0.3 s.
own_wait: window-poll
options:
  screenshots: true
  delivery: background
  overlay: false
  # How long a read may take over the tree. 0 leaves it to the driver, which gives up after a second.
  walk_ms: 0
choices:
  delivery: [background, foreground]
capture:
  window: window_id
calls:
  # Without a window_id the app's front window is read, so a dialog is seen as soon as it opens.
  observe:
    tool: get_window_state
    args:
      pid: "{pid}"
      # Older versions always give both, and do not have the parameter.
      tree_format: &both {if: get_window_state.tree_format, then: both}
      timeout_ms: &walk {if: walk_ms, then: "{walk_ms}"}
      include_screenshot: "{screenshots}"
  tree:
    tool: get_window_state
    args: {pid: "{pid}", tree_format: *both, timeout_ms: *walk, include_screenshot: false}
  screenshot:
    tool: get_window_state
    # An ordinary screenshot would set the scale of a live agent's next click by pixel.
    args: {pid: "{pid}", include_accessibility_tree: false, display_only: {if: live_agent, then: true}}
  windows:
    tool: list_windows
    args: {pid: "{pid}"}
  click:
    tool: click
    args: {pid: "{pid}", element_token: "{ref}", delivery_mode: "{delivery}"}
  # type_text cuts non-ASCII text short. set_value keeps it whole, but also presses a GTK entry's Enter.
  type:
    tool: set_value
    args: {pid: "{pid}", element_token: "{ref}", value: "{text}"}
  select:
    tool: set_value
    args: {pid: "{pid}", element_token: "{ref}", value: "{text}"}
  # Xvfb has no way to deliver these in the background. On macOS, a key in the foreground needs its window.
  key:
    tool: press_key
    args:
      pid: "{pid}"
      window_id: {if: window, then: "{window}"}
      key: "{key}"
      modifiers: "{modifiers}"
      delivery_mode: foreground
  double_click:
    tool: double_click
    args: {pid: "{pid}", element_token: "{ref}", delivery_mode: foreground}
  right_click:
    tool: right_click
    args: {pid: "{pid}", element_token: "{ref}", delivery_mode: foreground}
  scroll:
    tool: scroll
    args:
      pid: "{pid}"
      window_id: {if: window, then: "{window}"}
      element_token: {if: ref, then: "{ref}"}
      direction: "{direction}"
      amount: "{notches}"
      delivery_mode: foreground
record:
  also:
    double_click: {tool: click, args: {element_token: "{ref}", count: 2}}
    right_click: {tool: click, args: {element_token: "{ref}", button: right}}
    key: {tool: hotkey, args: {keys: "{keys}"}}
    type: {tool: type_text, args: {element_token: "{ref}", text: "{added_text}"}}
  launch:
    tool: launch_app
    args: {name: "{app}", launch_path: "{app}", additional_arguments: "{words}", urls: "{urls}"}
    capture: {pid: pid}
  batch:
    tool: run_steps
    checks: [wait_for, expect]
    # A step that failed only its own check has still acted.
    done: [ok, {path: phase, pattern: expect}]
    found: target.element
    state: observation.state
  filters: [query, max_depth]
  view: [window_id]
  outline:
    id: snapshot_id
    text: tree_markdown
    # Quotes and line breaks in a name or a value are not escaped.
    row: >-
      (?xs) ^\ *(?P<sign>[-+~])\ (?: \[(?P<row>\d+)\]\ | (?=[A-Za-z][\w\ ]*\ =\ ") )
      (?P<role>[A-Za-z][\w\ ]*?) (?:\ =)? (?: \ "(?P<name>.*?)" (?:\ value="(?P<value>.*?)")? )?
      (?: \ \(description\ ".*?"\) )?
      (?: \ \[actions=[^\n]* | (?:\ [(\[][^\n"]*)? (?= \n\ *[-+~]\ | \nreindexed: | \n\n | \n?\Z ) )
    since: since
    changes: tree_diff
    count: element_count
    moved: '\[(\d+)(?:-(\d+))?\] -> \[(\d+)'
tools:
  list_apps: observe
  get_desktop_state: observe
  get_accessibility_tree: observe
  get_browser_state: observe
  verify_state: observe
  zoom: observe
  parse_visual_regions: observe
  clipboard_read: observe
  get_screen_size: observe
  get_cursor_position: observe
  launch_app: act
  kill_app: act
  bring_to_front: act
  set_window_frame: act
  invoke_menu: act
  drag: act
  mouse_button_down: act
  mouse_drag: act
  mouse_button_up: act
  parallel_mouse_drag: act
  type_text: act
  hotkey: act
  move_cursor: act
  clipboard_write: act
  page: act
  browser_prepare: act
  browser_navigate: act
  browser_click: act
  browser_type: act
  browser_select: act
  browser_dialog: act
  browser_set_input_files: act
  browser_download: act
  browser_pointer: act
  run_steps: act
  run_script: act
  replay_trajectory: act
  get_guide: other
  get_config: other
  set_config: other
  check_permissions: other
  health_report: other
  check_for_update: other
  install_extension: other
  install_ffmpeg: other
  start_session: other
  escalate_session: other
  end_session: other
  get_session: other
  get_session_state: other
  list_sessions: other
  start_recording: other
  stop_recording: other
  get_recording_state: other
  get_agent_cursor_state: other
  set_agent_cursor_enabled: other
  set_agent_cursor_motion: other
  set_agent_cursor_theme: other
bypasses_gui:
  - kill_app
  - browser_set_input_files
  - browser_download
  - install_extension
  - install_ffmpeg
  - replay_trajectory
  - {tool: page, args: '"javascript":'}
  # A shell or a terminal.
  - tool: launch_app
    args: '(?i)"(name|launch_path|bundle_id)":"([^"]*[/\\])?((ba|z|da|fi)?sh|cmd|powershell|pwsh|osascript|konsole|kitty|alacritty|[^" ]*(term|terminal)\d*)(\.exe|\.app)?[" ]'
  # These two call other tools.
  - {tool: run_steps, args: '"(kill_app|browser_set_input_files|browser_download)"'}
  - {tool: run_script, args: '(?i)kill_?app|set_?input_?files|browser_?download'}
overlay: '^Cua\.AgentCursorOverlay'
snapshot:
  elements: {path: elements, ref: element_token, name: label, checked: selected}
  # Static text and the window itself are only in the Markdown tree, where quotes are not escaped.
  pattern: '^ *- (?P<role>[A-Za-z][\w ]*) = "(?P<name>(?s:.*?))"(?: [(\[].*)?$'
  # A window with only static text is called degraded too, and lacks nothing.
  partial: [truncated, {path: degraded_reason, pattern: '\A(?!atspi_tree_empty)'}]
  windows: {path: windows, ref: window_id}
refusals:
  expired: '"code":"stale_element_token"'
  refused: '"(status|effect)":"refused"'
roles:
  push button: button
  toggle button: button
  check box: checkbox
  radio button: radio
  combo box: combobox
  text: textbox
  entry: textbox
  password text: textbox
  spin button: spinbutton
  menu item: menuitem
  check menu item: menuitemcheckbox
  radio menu item: menuitemradio
  page tab: tab
  list item: listitem
  table cell: cell
  scroll bar: scrollbar
  label: text
  alert: dialog
  file chooser: dialog
  AXButton: button
  AXCheckBox: checkbox
  AXRadioButton: radio
  AXPopUpButton: combobox
  AXComboBox: combobox
  AXTextField: textbox
  AXTextArea: textbox
  AXMenuItem: menuitem
  AXLink: link
  AXStaticText: text
  AXSheet: dialog
  Edit: textbox
  Hyperlink: link
  TabItem: tab
keys:
  Control: ctrl
  Shift: shift
  Alt: alt
  Meta: super
  ArrowUp: up
  ArrowDown: down
  ArrowLeft: left
  ArrowRight: right
