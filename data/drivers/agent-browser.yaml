# Install it with `npm install -g agent-browser`. It needs `COSTMODEL_BROWSER` or an installed Chrome or Chromium.
# It is a command-line driver, so each call pays for starting a process. Its own daemon keeps the browser, which is
#   started afresh for each episode. Your own agent-browser settings and sessions are not used.
# An action returns no state, so each look takes a model call.
# Text and addresses go on its standard input, where other accounts cannot read them and none is taken for an option.
# It gives no reference to the summary of a `details`, so that cannot be clicked. `upload` needs the file input itself.
# It refuses to click a checkbox that has no size, or a web component whose slot holds an element.
# `quiet` polls the tree, and `window-poll` sees only a `dialog` role.
# Options: `screenshots` (false), `headless` (true), `sandbox` (true, but off for root).
title: agent-browser on the command line; needs a separate look
verified: {level: run, version: 0.41.2, note: With Chromium on Linux}
transport: cli
command: [agent-browser]
version_argv: [--version]
# These could point it at your own profile, or at a browser in the cloud.
drop_env: ^AGENT_BROWSER_
env:
  AGENT_BROWSER_CONFIG: "{scratch}/agent-browser.json"
  AGENT_BROWSER_SOCKET_DIR: "{scratch}"
  AGENT_BROWSER_EXECUTABLE_PATH: "{browser}"
  AGENT_BROWSER_ARGS:
    if: root
    then: &no_sandbox "--no-sandbox\n{browser_flags:lines}"
    else: {if: sandbox, then: "{browser_flags:lines}", else: *no_sandbox}
  AGENT_BROWSER_HEADED: {if: headless, else: "1"}
  AGENT_BROWSER_NO_AUTO_DIALOG: "1"
files:
  agent-browser.json: {}
install: npm install -g agent-browser
opens: url
returns_state: false
options:
  screenshots: false
  headless: true
  sandbox: true
setup:
  # Its live view would let any account on the machine watch the page and type in it.
  - {argv: [stream, disable]}
  # The size that the other browser drivers use, so that their screenshots cost the same.
  - {argv: [set, viewport, "1280", "720"]}
teardown:
  - {argv: [close]}
calls:
  navigate: {tool: open, argv: &from_stdin [batch, --bail], stdin: [[open, "{url}"]]}
  observe: {argv: [snapshot]}
  screenshot: {argv: [screenshot, "{scratch}/screen.png"], image_file: "{scratch}/screen.png"}
  windows: {argv: [snapshot]}
  click: {argv: [click, "@{ref}"]}
  double_click: {argv: [dblclick, "@{ref}"]}
  right_click: {tool: mouse, argv: *from_stdin, stdin: [[hover, "@{ref}"], [mouse, down, right], [mouse, up, right]]}
  hover: {argv: [hover, "@{ref}"]}
  type: {tool: fill, argv: *from_stdin, stdin: [[fill, "@{ref}", "{text}"]]}
  select: {tool: select, argv: *from_stdin, stdin: [[select, "@{ref}", "{text}"]]}
  fill:
    argv: *from_stdin
    stdin:
      each: fields
      as:
        if: kind=textbox
        then: [fill, "@{ref}", "{text}"]
        else:
          if: kind=combobox
          then: [select, "@{ref}", "{text}"]
          else: [{if: text=true, then: check, else: uncheck}, "@{ref}"]
  key: {tool: press, argv: *from_stdin, stdin: [[press, "{chord}"]]}
  scroll:
    tool: mouse
    argv: *from_stdin
    stdin:
      - {if: ref, then: [hover, "@{ref}"], else: [mouse, move, "640", "360"]}
      - [mouse, wheel, "{dy:str}", "{dx:str}"]
  drag: {argv: [drag, "@{ref}", "@{to_ref}"]}
  upload: {argv: [upload, "@{ref}", "{paths}"]}
  dialog: {tool: dialog, argv: *from_stdin, stdin: [[dialog, "{answer}", {if: text, then: "{text}"}]]}
  back: {argv: [back]}
  tabs: {argv: [tab, list]}
  tab: {argv: [tab, "{page}"]}
  new_tab: {tool: tab, argv: *from_stdin, stdin: [[tab, new, "{url}"]]}
  evaluate: {argv: [eval, --stdin], stdin: "({function})()"}
bypasses_gui:
  - eval
  - {tool: open, args: &script '(?i)"\s*javascript:'}
  - {tool: tab, args: *script}
snapshot:
  # A name is quoted as in JSON. A value is not, and may go on over several lines.
  pattern: >-
    (?x) ^\ *-\ (?!ListMarker|LineBreak)(?P<role>[\w-]+) (?: \ "(?P<name>(?:[^"\\\n]|\\.)*)" )?
    (?: \ \[ (?: (?: ref=(?P<ref>\w+) | (?P<checked>checked=true|checked|selected) | (?P<disabled>disabled) | [^],\n]+ )
    (?: ,\ | (?=\]) ) )* \] )?
    [^:\n]*? (?: \[[^]\n]*\] )? (?: :\ (?P<value>.*(?:\n(?!\ *-\ |\Z).*)*) )? $
  json_names: true
  tab_pattern: '^(?:→| ) \[(t\d+)\] '
  window_pattern: '^ *- ((?:alert)?dialog\b.*)'
# A failure that matches none of these, such as a browser that does not start, is a crash.
refusals:
  expired: '^✗ (Unknown ref|Could not locate element)'
  refused: '^✗ (?!.*(?i:daemon|launch|Chrome exited|connection closed))'
  blocked: '^✗ A JavaScript \w+ dialog is blocking'
roles:
  StaticText: text
  image: img
  LayoutTable: table
  LayoutTableRow: row
  LayoutTableCell: cell
