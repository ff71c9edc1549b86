title: Every known reaction, in a GTK window (Linux)
# The system's Python, because a virtual environment does not see python3-gi.
app: {command: [/usr/bin/python3, reactions_gtk.py]}
steps:
  - label: type a name
    type: {role: textbox, name: Name, text: Ada}
    expect: {text: Hello Ada}
  - label: instant
    click: {role: button, name: Instant}
    expect: {text: Instant done}
  - label: 300 ms
    click: {role: button, name: 300 ms}
    expect: {text: Quick done}
  - label: 800 ms
    click: {role: button, name: 800 ms}
    expect: {text: Slow done}
  - label: 1.5 s
    click: {role: button, name: 1.5 s}
    expect: {text: Slowest done}
  - label: dialog at 800 ms
    click: {role: button, name: Late dialog}
    expect: {text: Late question}
  - label: close the dialog
    click: {role: button, name: Close}
    expect: {text: Late question, absent: true}
  - label: change, then dialog
    click: {role: button, name: Change then dialog}
    expect: {text: Second question}
  - label: close it again
    click: {role: button, name: Close}
    expect: {text: Second question, absent: true}
  - label: does nothing
    click: {role: button, name: Nothing}
  - label: ticking clock
    click: {role: button, name: Start clock}
    expect: {text: Clock running}
