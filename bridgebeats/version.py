"""The version in pyproject.toml: read from it in a checkout, and from what pip copied once installed."""

import tomllib
from importlib import metadata

from bridgebeats.supervisor.child import CODE_ROOT, IN_CHECKOUT

__version__: str = (
    tomllib.loads((CODE_ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    if IN_CHECKOUT
    else metadata.version("bridgebeats")
)
