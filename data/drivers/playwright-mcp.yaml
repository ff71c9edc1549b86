# Install it with `npm install -g @playwright/mcp`. It needs Node 20, and `COSTMODEL_BROWSER` or an installed Chrome or
#   Chromium.
# It waits 0.5 s after a click, and longer if the page began a request. It does not wait after typing.
# A click's result links to a file with the state, which is counted as sent to the model. After typing or a key there is
#   none, so the page is read again.
# A tab that the page opens needs a `tab` step. `scroll` runs a script, which fails the GUI-only rule.
# `quiet` polls the tree, and `window-poll` sees a new tab or a `dialog` role.
# Options: `screenshots` (false), `settle` (true; false turns its wait off), `headless` (true), `sandbox` (true, but off
#   for root).
title: Playwright MCP; a click links to a file with the state
verified: {level: run, version: 0.0.86, note: With Chromium on Linux}
server_name: Playwright
command:
  - playwright-mcp
  - --isolated
  # So that a task can upload a file from its own folder.
  - --allow-unrestricted-file-access
  - --executable-path={browser}
  - --config={scratch}/playwright-mcp.json
  - --output-dir={scratch}/playwright-mcp
  - {if: headless, then: --headless}
  - {if: root, then: --no-sandbox, else: {if: sandbox, then: --sandbox, else: --no-sandbox}}
  - {if: settle, else: --timeout-settle=0}
files:
  playwright-mcp.json: {browser: {launchOptions: {args: "{browser_flags}"}}}
install: npm install -g @playwright/mcp
opens: url
returns_state: true
state: {file: {pattern: '^### Snapshot\n- \[Snapshot\]\((.+)\)$'}}
# After a click, but not after typing. It lasts longer if the page began a request.
own_wait: {if: settle, then: "fixed:0.5"}
options:
  screenshots: false
  settle: true
  headless: true
  sandbox: true
# With --isolated, closing the browser drops its cookies and storage.
teardown:
  - {tool: browser_close}
calls:
  navigate: {tool: browser_navigate, args: {url: "{url}"}}
  observe: {tool: browser_snapshot}
  screenshot: {tool: browser_take_screenshot, args: {scale: css}}
  windows: {tool: browser_snapshot}
  click: {tool: browser_click, args: {target: "{ref}"}}
  double_click: {tool: browser_click, args: {target: "{ref}", doubleClick: true}}
  right_click: {tool: browser_click, args: {target: "{ref}", button: right}}
  hover: {tool: browser_hover, args: {target: "{ref}"}}
  type: {tool: browser_type, args: {target: "{ref}", text: "{text}", submit: "{submit}"}}
  select: {tool: browser_select_option, args: {target: "{ref}", values: ["{text}"]}}
  fill:
    tool: browser_fill_form
    args: {fields: {each: fields, as: {target: "{ref}", name: "{name}", type: "{kind}", value: "{text}"}}}
  key: {tool: browser_press_key, args: {key: "{chord}"}}
  # It has a wheel only with --caps=vision, which would add to the tool definitions.
  scroll: {tool: browser_evaluate, args: {function: "{function}", target: {if: ref, then: "{ref}"}}}
  drag: {tool: browser_drag, args: {startTarget: "{ref}", endTarget: "{to_ref}"}}
  upload: {tool: browser_file_upload, args: {paths: "{paths}"}}
  dialog: {tool: browser_handle_dialog, args: {accept: "{accept}", promptText: {if: text, then: "{text}"}}}
  back: {tool: browser_navigate_back}
  tabs: {tool: browser_tabs, args: {action: list}}
  tab: {tool: browser_tabs, args: {action: select, index: "{index}"}}
  new_tab: {tool: browser_tabs, args: {action: new, url: "{url}"}}
  # A script that returns is followed by the driver's own wait, and one that throws is not.
  evaluate: {tool: browser_evaluate, args: {function: "() => { throw new Error(({function})()); }"}}
  init_script:
    tool: browser_run_code_unsafe
    args: {code: "async page => { await page.context().addInitScript({function}); throw new Error('added'); }"}
record:
  also:
    type: {tool: browser_type, args: {target: "{ref}", text: "{added_text}", submit: "{submit}", slowly: true}}
    scroll: {tool: browser_mouse_wheel, args: {deltaX: "{dx}", deltaY: "{dy}"}}
  filters: [depth]
  notices:
    events: ['^### Events(?:\n(?!###).+)+']
    updates: ['^### Open tabs(?:\n(?!###).+)+', '^### Page(?:\n(?!###).+)+']
    dialog: '^### Modal state(?:\n(?!###).+)+'
tools:
  browser_find: observe
  browser_console_messages: observe
  browser_network_requests: observe
  browser_network_request: observe
  browser_wait_for: wait
  browser_drop: act
  browser_resize: act
  browser_evaluate: act
  browser_run_code_unsafe: act
  browser_emulate_media: other
  browser_close: other
bypasses_gui:
  - browser_evaluate
  - browser_run_code_unsafe
  - browser_network_request
  - browser_drop
  - {tool: browser_navigate, args: &script '(?i)"url":"\s*javascript:'}
  - {tool: browser_tabs, args: *script}
snapshot:
  aria: true
  # Tabs are listed only once there are several, so the first is left out.
  window_pattern: '^- ([1-9]\d*): (?:\(current\) )?\[|^ *- ''?(?:alert)?dialog\b.*\[ref=(\w+)\]'
refusals:
  expired: '\A### Error\nError: Ref \S+ not found'
  blocked: '^### Modal state$|does not handle the modal state'
