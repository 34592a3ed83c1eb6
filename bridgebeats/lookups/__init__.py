"""Looking music up. This is all that a front end may import: `from bridgebeats import lookups`.

`start` accepts lookups and `get` tells how they stand. On an event loop, `wait` and `follow` start them and
wait for their answers. `docs/architecture.md` follows one through the files.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bridgebeats.lookups.intake import QueueFullError as QueueFullError
    from bridgebeats.lookups.intake import already_started as already_started
    from bridgebeats.lookups.intake import start as start
    from bridgebeats.lookups.requests import BadRequestError as BadRequestError
    from bridgebeats.lookups.requests import LookupRequest as LookupRequest
    from bridgebeats.lookups.requests import read_country_or_default as read_country_or_default
    from bridgebeats.lookups.requests import read_providers as read_providers
    from bridgebeats.lookups.results import Answer as Answer
    from bridgebeats.lookups.results import LinkResult as LinkResult
    from bridgebeats.lookups.results import ProviderResult as ProviderResult
    from bridgebeats.lookups.results import Result as Result
    from bridgebeats.lookups.results import get as get
    from bridgebeats.lookups.waiting import follow as follow
    from bridgebeats.lookups.waiting import wait as wait
    from bridgebeats.lookups.waiting import watching as watching
else:
    _EXPORTS = {
        "intake": ("QueueFullError", "already_started", "start"),
        "requests": ("BadRequestError", "LookupRequest", "read_country_or_default", "read_providers"),
        "results": ("Answer", "LinkResult", "ProviderResult", "Result", "get"),
        "waiting": ("follow", "wait", "watching"),
    }

    def __getattr__(name: str) -> object:
        """Django imports this package before any model may be, so each name is imported at its first use."""
        for module, names in _EXPORTS.items():
            if name in names:
                return globals().setdefault(name, getattr(import_module(f"{__name__}.{module}"), name))
        raise AttributeError(name)
