# Install it with `npm install -g chrome-devtools-mcp`. It needs Node 20.19 or 22.12, and `COSTMODEL_BROWSER` or an
#   installed Chrome or Chromium.
# It allows 0.1 s for a navigation to begin, and then waits for 0.1 s without a change to the DOM. A page that never
#   stops changing holds it for about 3 s.
# A tab that the page opens needs a `tab` step. `scroll` and `right_click` run a script, which fails the GUI-only rule.
# `quiet` polls the tree, and `window-poll` sees only a `dialog` role.
# Options: `screenshots` (false), `headless` (true), `sandbox` (true, but off for root).
title: Chrome DevTools MCP; returns state with each action
verified: {level: run, version: 1.13.0, note: With Chromium on Linux}
server_name: chrome_devtools
command:
  - chrome-devtools-mcp
  - --executablePath={browser}
  - --userDataDir={scratch}/profile
  # The size that the other browser drivers use, so that their screenshots cost the same.
  - --viewport=1280x720
  # So that a task can upload a file from its own folder.
  - --workspace=/
  - --no-usage-statistics
  - --no-performance-crux
  - --chromeArg={browser_flags}
  - {if: headless, then: --headless}
  - {if: root, then: --chromeArg=--no-sandbox, else: {if: sandbox, else: --chromeArg=--no-sandbox}}
install: npm install -g chrome-devtools-mcp
opens: url
returns_state: true
state: {pattern: '^## Latest page snapshot$'}
# It allows 0.1 s for a navigation to begin, and then waits for 0.1 s without a change to the DOM.
own_wait: quiet:quiet_s=0.1,reaction_s=0.2,cap_s=3
options:
  screenshots: false
  headless: true
  sandbox: true
# A context of its own gives each episode fresh cookies and storage.
setup:
  - tool: new_page
    args: {url: "about:blank", isolatedContext: "episode-{episode}"}
    capture: &new_page {page: {pattern: '^(\d+): .*\[selected\]'}}
teardown:
  - {tool: close_page, args: {pageId: "{page:int}"}}
calls:
  navigate: {tool: navigate_page, args: {pageId: "{page:int}", type: url, url: "{url}"}}
  observe: {tool: take_snapshot, args: {pageId: "{page:int}"}}
  screenshot: {tool: take_screenshot, args: {pageId: "{page:int}"}}
  windows: {tool: take_snapshot, args: {pageId: "{page:int}"}}
  click: {tool: click, args: &on_element {pageId: "{page:int}", uid: "{ref}", includeSnapshot: "{with_state}"}}
  double_click: {tool: click, args: {<<: *on_element, dblClick: true}}
  hover: {tool: hover, args: *on_element}
  type: {tool: fill, args: {<<: *on_element, value: "{text}"}}
  select: {tool: fill, args: {<<: *on_element, value: "{text}"}}
  upload: {tool: upload_file, args: {<<: *on_element, filePaths: "{paths}"}}
  fill:
    tool: fill_form
    args:
      pageId: "{page:int}"
      elements: {each: fields, as: {uid: "{ref}", value: "{text}"}}
      includeSnapshot: "{with_state}"
  key: {tool: press_key, args: {pageId: "{page:int}", key: "{chord}", includeSnapshot: "{with_state}"}}
  drag: {tool: drag, args: {pageId: "{page:int}", from_uid: "{ref}", to_uid: "{to_ref}", includeSnapshot: "{with_state}"}}
  # It has no tool for these two.
  scroll: &by_script
    tool: evaluate_script
    args: {pageId: "{page:int}", function: "{function}", args: {if: ref, then: ["{ref}"]}}
  right_click: *by_script
  dialog: {tool: handle_dialog, args: {pageId: "{page:int}", action: "{answer}", promptText: {if: text, then: "{text}"}}}
  back: {tool: navigate_page, args: {pageId: "{page:int}", type: back}}
  tabs: {tool: list_pages}
  tab: {tool: select_page, args: {pageId: "{page:int}", bringToFront: {if: page, then: true}}}
  new_tab: {tool: new_page, args: {url: "{url}", isolatedContext: "episode-{episode}"}, capture: *new_page}
  # A script that returns is followed by 0.1 s of the driver's own wait, and one that throws is not.
  # Without the empty dialogAction, a dialog that opened during the call would be accepted.
  evaluate:
    tool: evaluate_script
    args: {pageId: "{page:int}", function: "() => { throw new Error(({function})()); }", dialogAction: ""}
record:
  masks_passwords: true
  also:
    fill: {tool: fill, args: {uid: "{ref}", value: "{text}"}}
    type: {tool: type_text, args: {text: "{added_text}", submitKey: "{submit}"}}
  notices:
    events: ['^Note: the (?:browser was|previously selected page) .+', '^Page navigated to .+']
    dialog: '^# Open dialog(?:\n.+)+|A dialog is open .+|Action interrupted by a dialog'
tools:
  list_console_messages: observe
  get_console_message: observe
  list_network_requests: observe
  get_network_request: observe
  get_css_styles: observe
  wait_for: wait
  close_page: act
  resize_page: act
  evaluate_script: act
  emulate: other
  lighthouse_audit: other
  performance_start_trace: other
  performance_stop_trace: other
  performance_analyze_insight: other
  screencast_start: other
  screencast_stop: other
  set_logpoints: other
  take_heapsnapshot: other
bypasses_gui:
  - evaluate_script
  - set_logpoints
  - get_network_request
  - take_heapsnapshot
  - {tool: navigate_page, args: '(?i)"initScript":"[^"]|"url":"\s*javascript:'}
  - {tool: new_page, args: '(?i)"url":"\s*javascript:'}
snapshot:
  # Quotes and line breaks in a name or a value are not escaped. Static text has no role, and is no target.
  # Text that a style sheet adds, such as an icon, has a line with no uid.
  pattern: >-
    (?x) ^\ *uid=(?: (?P<ref>\S+)\ (?!StaticText)(?P<role>[A-Za-z][\w-]*) | (?P<text_ref>\S+)(?:\ StaticText)? )
    (?: \ "(?P<name>(?:.|\n(?!\ *uid=))*?)" )?
    (?: \ value="(?P<value>(?:.|\n(?!\ *uid=))*?)" | \ (?P<checked>checked|selected)(?![\w=-])
    | \ (?P<disabled>disabled)(?![\w=-])
    | \ (?!value=)[\w-]+(?:="(?:[^"\n]|"(?!\ [\w-]|$))*")? )*
    (?= \n\ *uid= | \n\ +" | \n\n | \n?\Z )
  tab_pattern: '^(\d+): '
  window_pattern: '^ *uid=(\S+) (?:alert)?dialog\b'
refusals:
  expired: '\AError: Element (with )?uid \S+ (not found|no longer exists)'
  refused: '\AUnable to navigate'
  blocked: 'A dialog is open|interrupted by a dialog|^# Open dialog'
roles:
  "": text
  RootWebArea: document
  image: img
