transport: cli
command: [sample]
version_argv: [--version]
state: {file: {pattern: 'state in (\S+)'}}
calls:
  observe: {argv: [snapshot]}
  screenshot: {argv: [picture, "{scratch}/screen.png"], image_file: "{scratch}/screen.png"}
  click: {tool: press, argv: [click, "{ref}"]}
snapshot:
  pattern: '(?P<role>\w+) "(?P<name>.*)" (?P<value>\S*) @(?P<ref>\d+)'
  role_heading: '^# (\w+)'
  window_pattern: '^window (\d+)'
