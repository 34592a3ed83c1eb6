"""The service's processes. Each is the command of the same name, under `up` and in the Procfile alike."""

from collections.abc import Mapping

from bridgebeats.supervisor import demo
from bridgebeats.supervisor.environment import SetupError

RELEASE = "release"
ALWAYS = ("web", "worker", "scheduler", "prober")
ON_REQUEST = ("firehose",)
BOT = "bot"

UNDER_UP = "BRIDGEBEATS_UNDER_UP"  # set in the processes that `up` starts
PERSISTENT_STORES = ("DATABASE_URL", "REDIS_URL", "SECRET_KEY")


def is_local(environment: Mapping[str, str]) -> bool:
    return UNDER_UP in environment or demo.SIMULATOR_URL in environment


def runs_alone(command: str, environment: Mapping[str, str]) -> bool:
    """Given nothing but a token, `bot` uses the embedded stores and works for itself, as `lookup` does."""
    return command == BOT and not environment.keys() & {UNDER_UP, "DATABASE_URL", "REDIS_URL"}


def require_persistent_stores(command: str, environment: Mapping[str, str]) -> None:
    """On a host with no persistent disk, the embedded stores would lose everything at each restart."""
    if command not in (RELEASE, *ALWAYS, *ON_REQUEST, BOT, "rundramatiq"):
        return
    if is_local(environment) or runs_alone(command, environment):
        return
    if missing := [name for name in PERSISTENT_STORES if name not in environment]:
        raise SetupError(
            f"`{command}` needs {', '.join(missing)} to be set. "
            "To run everything on this machine with embedded stores, use `up`."
        )
