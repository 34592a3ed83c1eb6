"""Radio's Lua scripts."""

from functools import cache
from importlib.resources import files

import redis
from redis.commands.core import Script

from bridgebeats.queueing.broker import get_broker


def script(name: str) -> Script:
    return _registered(get_broker().client, name)


@cache
def _registered(client: redis.Redis, name: str) -> Script:
    return client.register_script((files(__package__) / f"{name}.lua").read_text())
