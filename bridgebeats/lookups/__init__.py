"""Looking music up. This is all that a front end may import: `from bridgebeats import lookups`.

`start` accepts lookups and `get` tells how they stand. On an event loop, `wait` and `follow` start them and
wait for their answers. `docs/architecture.md` follows one through the files.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bridgebeats.lookups.intake import QueueFullError as QueueFullError
    from bridgebeats.lookups.intake import TooManyLookupsError as TooManyLookupsError
    from bridgebeats.lookups.intake import already_started as already_started
    from bridgebeats.lookups.intake import start as start
    from bridgebeats.lookups.live import LiveLookup as LiveLookup
    from bridgebeats.lookups.live import LivePage as LivePage
    from bridgebeats.lookups.live import live_answers as live_answers
    from bridgebeats.lookups.maintenance import ask_stand_ins as ask_stand_ins
    from bridgebeats.lookups.maintenance import give_up as give_up
    from bridgebeats.lookups.pages import PageView as PageView
    from bridgebeats.lookups.pages import countries_of_page as countries_of_page
    from bridgebeats.lookups.pages import page_path as page_path
    from bridgebeats.lookups.pages import pages_linking_to as pages_linking_to
    from bridgebeats.lookups.pages import view_pages as view_pages
    from bridgebeats.lookups.requests import BadRequestError as BadRequestError
    from bridgebeats.lookups.requests import LookupRequest as LookupRequest
    from bridgebeats.lookups.requests import read_country_or_default as read_country_or_default
    from bridgebeats.lookups.requests import read_providers as read_providers
    from bridgebeats.lookups.requests import subject_of as subject_of
    from bridgebeats.lookups.results import Answer as Answer
    from bridgebeats.lookups.results import ProviderResult as ProviderResult
    from bridgebeats.lookups.results import Result as Result
    from bridgebeats.lookups.results import awaited_providers as awaited_providers
    from bridgebeats.lookups.results import describe as describe
    from bridgebeats.lookups.results import get as get
    from bridgebeats.lookups.results import get_page as get_page
    from bridgebeats.lookups.results import refusal_of as refusal_of
    from bridgebeats.lookups.results import waiting_for as waiting_for
    from bridgebeats.lookups.stored import LinkResult as LinkResult
    from bridgebeats.lookups.stored import NearMiss as NearMiss
    from bridgebeats.lookups.waiting import follow as follow
    from bridgebeats.lookups.waiting import wait as wait
    from bridgebeats.lookups.waiting import watching as watching
    from bridgebeats.queueing.callers import Caller as Caller
else:
    _EXPORTS = {
        "intake": ("QueueFullError", "TooManyLookupsError", "already_started", "start"),
        "live": ("LiveLookup", "LivePage", "live_answers"),
        "maintenance": ("ask_stand_ins", "give_up"),
        "pages": ("PageView", "countries_of_page", "page_path", "pages_linking_to", "view_pages"),
        "requests": (
            "BadRequestError",
            "Caller",
            "LookupRequest",
            "read_country_or_default",
            "read_providers",
            "subject_of",
        ),
        "results": (
            "Answer",
            "ProviderResult",
            "Result",
            "awaited_providers",
            "describe",
            "get",
            "get_page",
            "refusal_of",
            "waiting_for",
        ),
        "stored": ("LinkResult", "NearMiss"),
        "waiting": ("follow", "wait", "watching"),
    }

    def __getattr__(name: str) -> object:
        """Django imports this package before any model may be, so each name is imported at its first use."""
        for module, names in _EXPORTS.items():
            if name in names:
                return globals().setdefault(name, getattr(import_module(f"{__name__}.{module}"), name))
        raise AttributeError(name)
