title: 7 × 6 in galculator (Linux)
app: {command: [galculator]}
steps:
  - label: seven
    click: {role: button, name: "7"}
    expect: {role: textbox, value: "7"}
  - label: times
    click: {role: button, name: "*"}
  - label: six
    click: {role: button, name: "6"}
    expect: {role: textbox, value: "6"}
  - label: equals
    click: {role: button, name: "="}
    expect: {role: textbox, value: "42"}
