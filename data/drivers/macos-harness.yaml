# For macOS. Install it with `uv tool install macos-harness`. It is a command-line driver, so each call pays for
#   starting a process.
# The first look after an action waits for 0.25 s without a notification, for up to 5 s. That is observe time.
# Every look takes a screenshot. It also asks for the whole tree, where macos-harness alone would print only the
#   changes.
# Its lines have no quoting. Roles are recognised by their English names, and a field that shows one text and no label
#   has that text as its name.
# `stable-frames` and `window-poll` cannot be used with it.
title: macos-harness on the command line; needs a separate look, which waits for quiet and has a screenshot
verified: {level: tools, version: 0.2.1, note: Each command is held to its real argument parser}
platforms: [macos]
transport: cli
command: [macos-harness]
version_argv: [--version]
env:
  MACOS_HARNESS_TELEMETRY: "0"
install: uv tool install macos-harness
opens: command
returns_state: false
reads_void_references: true
# It is paid in the first read after an action, so it shows as observe time.
own_wait: "quiet:quiet_s=0.25,reaction_s=0.25,cap_s=5"
calls:
  # Left to itself, a second read prints only the lines that changed.
  observe:
    argv: [get_app_state, "--app=#pid:{pid}", --disableDiff]
    image_link: {pattern: '^Screenshot \(\d+x\d+ px\): (.+)\n?\Z'}
  click: {argv: [click, "--app=#pid:{pid}", "--element_index={ref}"]}
  type: {argv: [set_value, "--app=#pid:{pid}", "--element_index={ref}", "--value={text}"]}
  key: {argv: [press_key, "--app=#pid:{pid}", "--key={chord}"]}
bypasses_gui: []
snapshot:
  # Nothing is quoted, so a role is known only by its English name. A menu item has none.
  pattern: |-
    (?x) ^\t* (?P<ref>\d+)
    (?: [ ] (?P<role> (?:radio|toggle|menu|pop[ ]up)[ ]button | button | check[ ]?box | combo[ ]box | switch | slider
      | (?:search[ ]|secure[ ])?text[ ]field | text[ ]entry[ ]area | text | link | image | heading | row | cell | tab(?![ ]group)
      | sheet | dialog | standard[ ]window | container ) (?=[ ]|$) )?
    (?: [ ] \( (?:select|disabled|expanded|collapsed|settable) [^)]* \) )?
    (?= (?: .*? [ ]Value:[ ] (?P<value>.*?) (?= ,[ ](?:Details|Placeholder|ID|Secondary[ ]Actions):[ ] | $ ) )? )
    (?: [ ] (?:Description:[ ])? (?! (?:Rows|Columns|URL|Help|Value|Details|Placeholder|ID|Secondary[ ]Actions):[ ] ) (?P<name>.*?)
      (?= ,[ ](?:Description|Rows|Columns|URL|Help|Value|Details|Placeholder|ID|Secondary[ ]Actions):[ ] | $ ) )?
# A failure that matches neither, such as its helper stopping, is a crash.
refusals:
  expired: '\A.*(?:from an older read|No element has the ID|The element went away|No session is open|since your last read)'
  refused: '\A(?:macOS Harness (?:error|may not|cannot|is switched off)|The user |The turn is over|For safety|Your policy|Waiting for the user|No app called|An accessibility request|.* is not (?:responding|running any more))'
roles:
  check box: checkbox
  combo box: combobox
  menu button: button
  pop up button: combobox
  radio button: radio
  search text field: searchbox
  secure text field: textbox
  sheet: dialog
  text entry area: textbox
  text field: textbox
  toggle button: button
keys: {Backspace: BackSpace}
