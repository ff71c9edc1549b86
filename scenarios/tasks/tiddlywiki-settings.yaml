title: TiddlyWiki; rename the wiki and look through its control panel
app: apps/tiddlywiki.yaml
steps:
  - type: {role: textbox, nth: 1, text: Field notes}
    expect: {role: heading, name: Field notes}
  - click: {role: button, name: close all}
    expect: {role: heading, name: GettingStarted, absent: true}
  - click: {role: button, name: control panel}
    expect: {role: heading, name: $:/ControlPanel}
  - click: {role: tab, name: Appearance}
    expect: {role: tab, name: Palette}
  - click: {role: tab, name: Toolbars}
    expect: {role: tab, name: Toolbars, checked: true}
  - click: {role: tab, name: Plugins}
    expect: {role: tab, name: Plugins, checked: true}
check: {role: heading, name: Field notes}
