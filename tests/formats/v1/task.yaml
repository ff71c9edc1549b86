format_version: 1
title: Every key of version 1
app: {page: task.html}
budget_s: 1min
budget_turns: 20
steps:
  - type: {role: textbox, name: Name, nth: 1, text: Ada}
    expect: {role: textbox, name: Name, value: Ada}
    label: name
    think_s: 300ms
  - click: {role: button, name: 007, nth: 2}
    expect: {text: Saved Ada}
  - key: Control+a
  - navigate: task.html
check:
  - {role: dialog, absent: true}
