title: Django admin; add a ticket, with a dropdown and a checkbox
app: apps/django.yaml
setup:
  - type: {role: textbox, name: "Username:", text: admin}
  - type: {role: textbox, name: "Password:", text: help-desk, submit: true}
    expect: {role: heading, name: Site administration}
steps:
  - click: {role: link, name: Tickets}
    expect: {role: heading, name: Select ticket to change}
  - click: {role: link, name: Add ticket}
    expect: {role: heading, name: Add ticket}
  - type: {role: textbox, name: "Title:", text: Printer on fire}
  - select: {role: combobox, name: "Priority:", option: High}
  - click: {role: checkbox, name: Urgent}
    expect: {role: checkbox, name: Urgent, checked: true}
  - click: {role: button, name: Save}
    expect: {text: was added successfully}
check: [{text: 13 tickets}, {role: link, name: Printer on fire}]
