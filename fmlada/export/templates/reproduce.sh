#!/bin/sh
# Run this in the folder that holds the data. If it cannot find fmlada, name the folder that holds run.py:
#     sh reproduce.sh FOLDER
last_started=$(cat "${XDG_CACHE_HOME:-$HOME/.cache}/fmlada/program" 2>/dev/null)
for program in "${1:+$1/.venv/bin/fmlada}" "$(command -v fmlada)" "$last_started" ./.venv/bin/fmlada ""; do
    [ -x "$program" ] && break
done
if [ -z "$program" ]; then
    echo "Cannot find fmlada. Start it once with python3 run.py, or name its folder: sh reproduce.sh FOLDER" >&2
    exit 127
fi
fmlada() { "$program" "$@"; }

