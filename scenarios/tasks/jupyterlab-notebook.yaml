title: JupyterLab; run a cell of a new notebook over a WebSocket, and save it
app: apps/jupyterlab.yaml
setup:
  - click: {role: tab, name: Launcher}
    expect: {role: heading, name: Console}
  # Drivers give the launcher's cards different roles and names, so the keyboard goes to one.
  - click: {role: heading, name: Notebook}
  - key: Tab
steps:
  - key: Enter
    expect: {text: Idle}
  - type: {role: textbox, nth: 1, text: 6 * 7 * 101}
  - key: Shift+Enter
    expect: {text: "4242"}
  - key: Control+s
    expect: {text: Rename file}
  - type: {role: textbox, name: File name, text: sums.ipynb}
  - key: Enter
    expect: {role: tab, name: sums.ipynb}
check: {text: "4242"}
