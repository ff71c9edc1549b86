"""Serves JupyterLab on loopback, with none of the user's settings: `python jupyterlab_site.py PORT FOLDER`.

It asks for no token, so while it runs, any account on the machine can run code through it.
"""

import os
import sys
from pathlib import Path

PORT, FOLDER = sys.argv[1], Path(sys.argv[2])

for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
    os.environ[name] = str(FOLDER / name.lower())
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
        "--IdentityProvider.token=",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
)
