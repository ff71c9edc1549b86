# JupyterLab, in an empty folder for each episode.
install: {pip: jupyterlab==4.7.0}
url: http://127.0.0.1:{port}/lab?token={secret}
serve: [python, jupyterlab_site.py, "{port}", "{scratch}"]
