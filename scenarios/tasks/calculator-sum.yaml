title: 25 + 17 in galculator (Linux)
app: {command: [galculator]}
steps:
  - click: {role: button, name: "2"}
    expect: {role: textbox, value: "2"}
  - click: {role: button, name: "5"}
    expect: {role: textbox, value: "25"}
  - click: {role: button, name: "+"}
  - click: {role: button, name: "1"}
    expect: {role: textbox, value: "1"}
  - click: {role: button, name: "7"}
    expect: {role: textbox, value: "17"}
  - click: {role: button, name: "="}
    expect: {role: textbox, value: "42"}
check: {role: textbox, value: "42"}
