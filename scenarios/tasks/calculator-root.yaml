title: The root of 81, times 4, in galculator (Linux)
app: {command: [galculator]}
steps:
  - click: {role: button, name: "8"}
    expect: {role: textbox, value: "8"}
  - click: {role: button, name: "1"}
    expect: {role: textbox, value: "81"}
  - click: {role: button, name: "sqrt"}
    expect: {role: textbox, value: "9"}
  - click: {role: button, name: "*"}
  - click: {role: button, name: "4"}
    expect: {role: textbox, value: "4"}
  - click: {role: button, name: "="}
    expect: {role: textbox, value: "36"}
check: {role: textbox, value: "36"}
