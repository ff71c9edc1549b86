title: JupyterLab; work in a console, then make a folder
app: apps/jupyterlab.yaml
setup:
  - click: {role: tab, name: Launcher}
    expect: {role: heading, name: Console}
  # Drivers give the launcher's cards different roles and names, so the keyboard goes to one.
  - click: {role: heading, name: Notebook}
  - key: Tab
  - key: Tab
steps:
  - key: Enter
    expect: {text: Idle}
  - type: {role: textbox, nth: 2, text: "sum(range(1000))"}
  - key: Shift+Enter
    expect: {text: "499500"}
  - click: {role: button, name: New Folder}
    expect: {text: Untitled Folder}
  - key: Enter
  - click: {role: tab, name: Running Terminals and Kernels}
    expect: {text: Open Tabs}
check: {text: "499500"}
