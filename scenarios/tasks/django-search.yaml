title: Django admin; search for tickets, filter them and delete one
app: apps/django.yaml
setup:
  - type: {role: textbox, name: "Username:", text: admin}
  - type: {role: textbox, name: "Password:", text: help-desk, submit: true}
    expect: {role: heading, name: Site administration}
steps:
  - click: {role: link, name: Tickets}
    expect: {role: heading, name: Select ticket to change}
  - type: {role: textbox, name: Search, text: router, submit: true}
    expect: {text: 3 results}
  - click: {role: link, name: High}
    expect: {text: 1 result}
  - click: {role: link, name: Router broken}
    expect: {role: heading, name: Change ticket}
  - click: {role: link, name: Delete}
    expect: {text: Are you sure}
  - click: {role: button, name: "Yes, I’m sure"}
    expect: {text: was deleted successfully}
check: {text: 11 total}
