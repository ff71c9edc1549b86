title: Four steps on a web page that is sometimes slow
app: {page: reactions.html}
steps:
  - label: type a name
    type: {role: textbox, name: Name, text: Ada}
    expect: {text: Hello Ada}
  - label: 300 ms
    click: {role: button, name: 300 ms}
    expect: {text: Quick done}
  - label: 800 ms
    click: {role: button, name: 800 ms}
    expect: {text: Slow done}
  - label: change, then dialog
    click: {role: button, name: Change then dialog}
    expect: {text: Second question}
