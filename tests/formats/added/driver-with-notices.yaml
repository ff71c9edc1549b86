command: [made-up-driver]
uses_display: true
calls:
  observe: {tool: view}
snapshot: {elements: {path: elements, ref: id}}
record:
  notices:
    events: ['^Downloaded .+']
    updates: ['^Tabs: .+']
    dialog: '^A dialog asks .+'
