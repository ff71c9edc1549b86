app:
  url: "http://127.0.0.1:{port}/?token={secret}&user={env: APP_USER}"
  serve: [python, serve.py, "{port}", {env: APP_USER}]
steps:
  - navigate: "/users/{env: APP_USER}"
  - select: {role: combobox, option: {env: APP_USER}}
  - click: {role: button, name: "Log out {env: APP_USER}"}
  - click: {role: button, name: Delete, inside: Ada}
  - scroll: {direction: down, role: list, inside: Orders}
