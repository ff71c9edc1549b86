command: [python, fake_driver.py]
opens: url
returns_state: true
calls:
  navigate: {tool: open, args: {url: "{url}"}}
  observe: {tool: look}
  click: {tool: press, args: {ref: "{ref}"}}
  type: {tool: write, args: {ref: "{ref}", text: "{text}", slowly: false}}
snapshot:
  pattern: '^\[(?P<ref>\d*)\] (?P<role>\w+) "(?P<name>.*)"$'
refusals:
  expired: '"status":"stale"'
  refused: '"status":"refused"'
