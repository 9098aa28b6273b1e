"""The `fmlada` command."""

import argparse
import runpy
import sys

from fmlada.home import HOME


def _port(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 65535:
        raise argparse.ArgumentTypeError(f"must be a number from 1 to 65535; got {text!r}")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(prog="fmlada", description="Start the dashboard, for this computer only.")
    parser.add_argument("--port", type=_port, metavar="N", help="default: 8501, or the next free one")
    port = parser.parse_args().port
    # Streamlit reads .streamlit/config.toml beside app.py, whatever the current folder is.
    sys.argv = ["streamlit", "run", str(HOME / "app.py"), *([f"--server.port={port}"] if port else [])]
    runpy.run_module("streamlit", run_name="__main__")
