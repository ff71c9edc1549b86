app:
  install: {pip: django==5.2.7, npm: [tiddlywiki@5.3.8]}
  url: http://127.0.0.1:{port}/
  serve: [python, serve.py, "{port}"]
  reset: python reset.py
  latency_s: 300ms
setup:
  - type: {role: textbox, name: Password, text: {env: APP_PASSWORD}, submit: true}
steps:
  - select: {role: combobox, name: Priority, option: High}
  - fill: [{name: Title, text: A}, {name: Size, option: Large}, {name: Urgent, checked: true}]
    expect: {role: checkbox, name: Urgent, checked: true}
  - double_click: Open
  - right_click: Item
  - scroll: {direction: down, pixels: 200}
  - drag: {name: Card, to: Bin}
  - upload: {name: Attachment, file: note.txt}
  - click: Delete
    dialog: accept
  - click: Rename
    dialog: {text: Ada}
  - new_tab: help.html
  - tab: 1
  - back: true
  - unsupported: browser_evaluate
