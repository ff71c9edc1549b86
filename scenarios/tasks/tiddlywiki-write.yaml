title: TiddlyWiki, a single-page app; write a note in its editor, save it and close it
app: apps/tiddlywiki.yaml
steps:
  - click: {role: button, name: new tiddler}
    expect: {text: "Draft of 'New Tiddler'"}
  - type: {role: textbox, nth: 1, text: Shopping}
  - type: {role: textbox, name: Type the text for this tiddler, text: "Buy ''oat'' milk"}
  - click: {role: button, name: Confirm changes to this tiddler}
    expect: {role: heading, name: Shopping}
  - click: {role: button, name: close all}
    expect: {role: heading, name: Shopping, absent: true}
  - click: {role: tab, name: Recent}
    expect: {role: link, name: Shopping}
  - click: {role: link, name: Shopping}
    expect: {text: Buy oat milk}
check: {role: heading, name: Shopping}
