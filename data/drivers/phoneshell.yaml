# For a Mac with an iPhone. Clone it to `~/phoneshell`, run `bin/phoneshell setup` there, and keep `bin/phoneshell up`
#   running. It acts on your real phone.
# A task needs an `app.url` that the phone can reach. There is no `key`.
# After an action it sleeps 0.6 s, then takes a screenshot every 0.3 s until two agree, for at most 3.5 s. `--wait
#   phoneshell` applies the same wait to another driver.
# It refuses a tap that looks irreversible, and a replay does not confirm it.
# It sends one picture of each distinct screen, so `stable-frames` and `window-poll` cannot be used with it.
# Options: `python`, that of its checkout (`~/phoneshell/.venv/bin/python`).
title: phoneshell on a real iPhone; waits for stable frames, then returns state with the action
verified: {level: read, note: From its source}
platforms: [macos]
server_name: phoneshell
# phoneshell is not installed but run from its checkout, which is the folder above its environment.
command:
  - "{python}"
  - -c
  - import runpy, sys; sys.path.insert(0, sys.prefix + "/.."); runpy.run_module("phoneshell.mcp_server", run_name="__main__")
install: git clone https://github.com/Blomega/phoneshell ~/phoneshell && ~/phoneshell/bin/phoneshell setup
opens: url
returns_state: true
# If the screen did not change it says only that, and then the screen is read again.
state: {pattern: '^id\ttype\ttext\t'}
reads_void_references: true
own_wait: phoneshell
options:
  python: ~/phoneshell/.venv/bin/python
# There is no screenshot call: it sends one picture of each distinct screen, and never a second.
calls:
  navigate: {tool: phone_open_url, args: {url: "{url}"}}
  observe: {tool: phone_observe}
  click: {tool: phone_tap, args: {id: "{ref:int}"}}
  type: {tool: phone_type, args: {id: "{ref:int}", text: "{text}", clear_first: true}}
tools:
  phone_status: observe
  phone_list_apps: observe
  phone_wait_for: wait
  phone_long_press: act
  phone_swipe: act
  phone_scroll_to: act
  phone_open_app: act
  phone_set_picker: act
  phone_press: act
  phone_alert: act
  phone_do: act
  phone_gesture: act
  phone_dismiss_popup: act
  phone_macro_run: act
  phone_popup_help: other
  phone_memory: other
  phone_macro_list: other
  phone_macro_save: other
bypasses_gui: []
snapshot:
  pattern: '^(?P<ref>\d+)\t(?P<role>\w+)\t(?P<name>[^\t\n]*?)(?: \(placeholder\))?\t'
refusals:
  expired: '\A.*(?:there is no element \[|call phone_observe first|Observe again and pick the element)'
  refused: '\A(?:NOT DONE|PAUSED|REFUSED|STOP\.|THE PHONE IS LOCKED)'
roles:
  Alert: dialog
  Cell: row
  RadioButton: radio
  SearchField: searchbox
  SecureTextField: textbox
  Sheet: dialog
  StaticText: text
  TextField: textbox
  TextView: textbox
