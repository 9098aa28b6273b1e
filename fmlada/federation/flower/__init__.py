"""The federation's protocol, carried between machines by Flower. Needs the extra `federated`.

    coordinator: exchange - Grid - SuperLink - gate  <== TLS ==  SuperNode - site

Flower's own executor runs whatever app a coordinator submits. So both ends run Flower with `--isolation process`, and
fmlada takes the executor's place. Flower does not export its clients for that, which is why its version is pinned.
"""

import os

# Set before Flower is imported, and inherited by its processes. A hospital's web proxy must not get local calls.
os.environ.update(FLWR_TELEMETRY_ENABLED="0", FLWR_DISABLE_UPDATE_CHECK="1", FLWR_TRACING_ENABLED="0")
os.environ["no_proxy"] = f"127.0.0.1,{os.environ.get('no_proxy', os.environ.get('NO_PROXY', ''))}".rstrip(",")
