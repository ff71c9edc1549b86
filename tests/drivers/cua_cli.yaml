title: cua-driver through its command line
transport: cli
daemon: [cua-driver, serve, --no-overlay, --socket, "{scratch}/cua.sock"]
command: [cua-driver]
version_argv: [--version]
reads_void_references: true
options: {screenshots: true}
setup:
  - tool: list_windows
    argv: [call, &socket [--socket, "{scratch}/cua.sock"], list_windows, {pid: "{pid}"}]
    capture: {window: windows.0.window_id}
calls:
  # Element tokens last only within a named session.
  observe:
    tool: get_window_state
    argv:
      - [call, *socket, get_window_state]
      - session: costmodel
        pid: "{pid}"
        window_id: "{window}"
        tree_format: elements
        include_screenshot: "{screenshots}"
        screenshot_out_file: {if: screenshots, then: "{scratch}/window.png"}
    image_link: screenshot_file_path
  click:
    tool: click
    argv: [call, *socket, click, {session: costmodel, pid: "{pid}", element_token: "{ref}"}]
snapshot:
  elements: {path: elements, ref: element_token, name: label}
refusals:
  expired: {path: refusal.code, pattern: stale_element_token}
  refused: {path: status, pattern: refused}
  unreadable: daemon is not running|No windows found
roles: {toggle button: button, push button: button, text: textbox}
