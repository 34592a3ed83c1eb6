"""Whose work it is. Within a lane callers take turns, and so do the parts of one caller."""

from typing import NamedTuple


class Caller(NamedTuple):
    name: str
    """A key, a signed-in user, a digest of an address, a feed or a bot. It is stored, so it is no secret."""
    part: str = ""
    """One of the caller's jobs or chats."""

    @property
    def is_anonymous(self) -> bool:
        return self.name.startswith("anonymous:")


LOCAL = Caller("local")
"""A command on the operator's own machine."""
