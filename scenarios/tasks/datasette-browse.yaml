title: Datasette; narrow a table down by its facets, and open a row
app: apps/datasette.yaml
steps:
  - click: {role: link, name: trees}
    expect: {text: Suggested facets}
  - click: {role: link, name: species, nth: 1}
    expect: {role: link, name: Oak}
  - click: {role: link, name: Oak}
    expect: {text: 12 rows where}
  - click: {role: link, name: "15"}
    expect: {role: heading, name: "trees: 15"}
  - click: {role: link, name: park}
    expect: {role: heading, name: Custom SQL query}
  - click: {role: link, name: home}
    expect: {role: heading, name: Datasette}
check: {text: 60 rows}
