title: A search, a progress bar and a dialog, on a page that logs nothing about itself
app: {page: orders.html}
steps:
  - type: {role: textbox, name: Customer, text: Acme}
  - label: search
    click: {role: button, name: Search}
    expect: {text: Order 4 for Acme}
  - label: export
    click: {role: button, name: Export}
    expect: {text: Exported}
  - label: archive
    click: {role: button, name: Archive}
    expect: {role: dialog}
  - label: confirm
    click: {role: button, name: "Yes"}
    expect: {text: Archived}
