title: Datasette; filter a table, then edit and run its SQL
app: apps/datasette.yaml
steps:
  - click: {role: link, name: trees}
    expect: {text: Suggested facets}
  - select: {role: combobox, nth: 1, option: area}
  - type: {role: textbox, nth: 1, text: Lake, submit: true}
    expect: {text: 20 rows where}
  - click: {role: link, name: ✎ View and edit SQL}
    expect: {role: button, name: Run SQL}
  - type: {role: textbox, name: p0, text: South}
  - click: {role: button, name: Run SQL}
    expect: {role: cell, name: South}
check: {role: cell, name: Lake, absent: true}
