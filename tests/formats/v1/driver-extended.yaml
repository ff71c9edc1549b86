extends: driver.yaml
state: {pattern: ^Page}
options: {settle: false}
snapshot: {elements: null, aria: true}
