title: Node-RED; import a flow in a modal, deploy it, and see its message arrive over a WebSocket
app: apps/node-red.yaml
setup:
  - click: {role: textbox, name: filter nodes}
    expect: {role: link, name: Flow 1}
  - click: {role: link, name: Flow 1}
steps:
  - key: Control+i
    expect: {text: Paste flow json}
  - label: paste the flow
    type:
      role: textbox
      nth: 3
      submit: true
      text: >-
        [{"id": "t", "type": "tab", "label": "Greeting"},
        {"id": "a", "z": "t", "type": "inject", "once": true, "onceDelay": 0.1, "repeat": "", "crontab": "",
        "props": [{"p": "payload"}], "payload": "hello", "payloadType": "str", "x": 150, "y": 80, "wires": [["b"]]},
        {"id": "b", "z": "t", "type": "debug", "active": true, "name": "echo", "x": 400, "y": 80}]
  - click: {role: button, name: Import}
    expect: {text: "Imported:"}
  - key: Control+g
  - key: d
    expect: {text: all nodes}
  - click: {role: link, name: Deploy}
    expect: {text: "node: echo"}
check: {text: Successfully deployed}
