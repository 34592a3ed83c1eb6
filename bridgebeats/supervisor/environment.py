"""The variables that configure a process."""

import os
from pathlib import Path

from dotenv import dotenv_values


class SetupError(Exception):
    """Something about the settings or the machine that the operator must put right."""


def read_environment() -> dict[str, str]:
    """`.env` overlaid with the process's own variables. An empty value means "unset"."""
    path = Path(os.environ.get("BRIDGEBEATS_ENV_FILE", ".env"))
    try:
        # Without interpolation a secret may hold "${".
        saved = dotenv_values(path, encoding="utf-8-sig", interpolate=False)
    except UnicodeDecodeError:
        raise SetupError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise SetupError(f"Cannot read {path}: {error.strerror}.") from None
    merged = {name.upper(): value for name, value in saved.items()} | dict(os.environ)
    return {name: value for name, value in merged.items() if value}
