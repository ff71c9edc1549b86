title: Node-RED; filter the palette, rename a flow in its tray, and deploy
app: apps/node-red.yaml
setup:
  - click: {role: textbox, name: filter nodes}
    expect: {role: link, name: Flow 1}
steps:
  - type: {role: textbox, name: filter nodes, text: mqtt, submit: true}
    expect: {role: generic, name: inject, absent: true}
  - double_click: {role: link, name: Flow 1}
    expect: {role: button, name: Done}
  - type: {role: textbox, name: Name, text: Sensors}
  - click: {role: button, name: Done}
    expect: {role: button, name: Done, absent: true}
  - click: {role: link, name: Deploy}
    expect: {text: Successfully deployed}
  - key: Control+f
    expect: {role: textbox, name: Search your flows}
check: {role: link, name: Sensors}
