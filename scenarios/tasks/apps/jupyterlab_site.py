"""Serves JupyterLab on loopback, with none of the user's settings: `python jupyterlab_site.py PORT FOLDER`.

It runs code, so it answers only those who give the token in COSTMODEL_APP_SECRET.
"""

import os
import sys
from pathlib import Path

PORT, FOLDER = sys.argv[1], Path(sys.argv[2])

for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
    os.environ[name] = str(FOLDER / name.lower())
os.environ["JUPYTER_TOKEN"] = os.environ["COSTMODEL_APP_SECRET"]
(FOLDER / "work").mkdir()
(SETTINGS := FOLDER / "jupyter_config_dir/lab/user-settings/@jupyterlab/apputils-extension").mkdir(parents=True)
(SETTINGS / "notification.jupyterlab-settings").write_text('{"fetchNews": "false", "checkForUpdates": false}')

from jupyterlab.labapp import main  # noqa: E402 (it reads those variables)

main(
    [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        f"--port={PORT}",
        "--ServerApp.port_retries=0",
        f"--ServerApp.root_dir={FOLDER / 'work'}",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
)
