#!/bin/sh
# Runs a command on a virtual X11 screen that shows a calculator, and leaves your own desktop and settings alone.
# On Debian or Ubuntu: apt-get install xvfb xauth openbox galculator xdotool
exec xvfb-run --auto-servernum --server-args "-screen 0 1280x800x24 -nolisten tcp -noreset" sh -c '
  settings=$(mktemp -d)
  XDG_CONFIG_HOME=$settings XDG_CACHE_HOME=$settings GDK_BACKEND=x11 NO_AT_BRIDGE=1 openbox --startup galculator >/dev/null 2>&1 &
  timeout 60 xdotool search --sync --onlyvisible --name galculator windowactivate --sync >/dev/null && sleep 1 && "$@"
  code=$?
  rm -r "$settings"
  exit $code' sh "$@"
