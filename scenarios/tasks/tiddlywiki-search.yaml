title: TiddlyWiki; search as you type, and open what was found
app: apps/tiddlywiki.yaml
steps:
  - click: {role: button, name: close all}
    expect: {role: heading, name: GettingStarted, absent: true}
  - type: {role: searchbox, text: nothing}
    expect: {text: 0 matches}
  - click: {role: button, name: advanced search, nth: 1}
    expect: {role: heading, name: $:/AdvancedSearch}
  - click: {role: tab, name: Shadows}
    expect: {text: Search for shadow tiddlers}
  - type: {role: searchbox, nth: 2, text: SiteSubtitle}
    expect: {role: link, name: $:/SiteSubtitle}
  - click: {role: link, name: $:/SiteSubtitle}
    expect: {role: heading, name: $:/SiteSubtitle}
check: {role: heading, name: $:/SiteSubtitle}
