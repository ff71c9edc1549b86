title: JupyterLab; make a folder, then work in a console
app: apps/jupyterlab.yaml
setup:
  - click: {role: tab, name: Launcher}
    expect: {role: heading, name: Console}
steps:
  - click: {role: button, name: New Folder}
    expect: {text: Untitled Folder}
  - key: Enter
  - click: {role: paragraph, name: Python 3 (ipykernel), nth: 2}
    expect: {text: Idle}
  - type: {role: textbox, nth: 2, text: "sum(range(1000))"}
  - key: Shift+Enter
    expect: {text: "499500"}
  - click: {role: tab, name: Running Terminals and Kernels}
    expect: {text: Open Tabs}
check: {text: "499500"}
