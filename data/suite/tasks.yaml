# The tasks of `costmodel suite`. The model and the defaults of the waits were worked out on the first list alone.
development:
  - django-add
  - django-search
  - datasette-browse
  - datasette-query
  - tiddlywiki-write
  - tiddlywiki-search
  - node-red-deploy
  - jupyterlab-notebook
  - calculator-sum
held-out:
  - django-assign
  - tiddlywiki-settings
  - node-red-flows
  - jupyterlab-console
  - calculator-root
