# Datasette, over a made-up table of trees. The tasks only read it.
install: {pip: datasette==0.65.7}
url: http://127.0.0.1:{port}/
serve: [python, datasette_site.py, "{port}", "{scratch}"]
reset: ["{python}", -S, -c, ""]
