"""The matcher: which candidate is the same recording or album, how sure that is, and why."""

from bridgebeats.music.matching.choosing import BY_CODE, BY_NAME, Decision, choose, same_album, same_details
from bridgebeats.music.matching.readings import Terms, name_key, search_terms

__all__ = [
    "BY_CODE",
    "BY_NAME",
    "Decision",
    "Terms",
    "choose",
    "name_key",
    "same_album",
    "same_details",
    "search_terms",
]
