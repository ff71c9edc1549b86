transport: cli
command: [my-cli]
drop_env: ^MY_CLI_
env: {MY_CLI_FLAGS: "{browser_flags:lines}"}
calls:
  observe: {argv: [look]}
  type: {argv: [batch], stdin: [[fill, "{ref}", "{text}"]]}
snapshot:
  elements: {path: tree, ref: id, disabled: off_limits}
  pattern: '^(?P<text_ref>\d+) "(?P<name>.*)"(?P<disabled> disabled)?$'
  json_names: true
record: {masks_passwords: true}
