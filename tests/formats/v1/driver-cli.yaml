transport: cli
command: [sample]
version_argv: [--version]
snapshots_kept: 8
own_wait: {kind: quiet, quiet_s: 100ms}
state: {file: {pattern: 'state in (\S+)'}}
calls:
  observe: {argv: [snapshot]}
  screenshot: {argv: [picture, "{scratch}/screen.png"], image_file: "{scratch}/screen.png"}
  click: {tool: press, argv: [click, "{ref}"]}
snapshot:
  pattern: '(?P<role>\w+) "(?P<name>.*)" (?P<value>\S*) @(?P<ref>\d+)'
  role_heading: '^# (\w+)'
  window_pattern: '^window (\d+)'
