title: Django admin; give a ticket to another team, through a live search
app: apps/django.yaml
setup:
  - type: {role: textbox, name: "Username:", text: admin}
  - type: {role: textbox, name: "Password:", text: help-desk, submit: true}
    expect: {role: heading, name: Site administration}
steps:
  - click: {role: link, name: Tickets}
    expect: {role: heading, name: Select ticket to change}
  - click: {role: link, name: Invoice broken}
    expect: {role: heading, name: Change ticket}
  - click: {role: textbox, name: Design}
    expect: {role: option, name: Security}
  - type: {role: searchbox, nth: 2, text: net}
    expect: {role: option, name: Security, absent: true}
  - click: {role: option, name: Network}
    expect: {role: textbox, name: Network}
  - click: {role: button, name: Save and continue editing}
    expect: {text: was changed successfully}
check: {role: textbox, name: Network}
