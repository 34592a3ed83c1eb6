"""Stores what providers have answered."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from bridgebeats import db
from bridgebeats.db import DATABASE_OUTAGES, GroupCommit, release_connection
from bridgebeats.lookups.case import Case, State, is_current
from bridgebeats.lookups.catalogue import ref_of_hit
from bridgebeats.lookups.docket import Docket, edit
from bridgebeats.lookups.hearing import hear
from bridgebeats.lookups.models import ProviderState
from bridgebeats.queueing.broker import get_broker

MOST_TOGETHER = 300  # replies; a person's may have to wait for such a transaction
HELD_FOR = 600  # seconds
STORE_AGAIN_AFTER = 0.5


class Reply(NamedTuple):
    asked: ProviderState
    """As it was when the call was made."""
    candidates: Any


def store(replies: Sequence[Reply]) -> None:
    """They have cost quota. While the database is away or full they are held, rather than asked for again."""
    give_up_at = time.monotonic() + HELD_FOR
    while True:
        try:
            _group_commit.store(replies)
        except DATABASE_OUTAGES:
            if time.monotonic() > give_up_at or get_broker().lanes.stopping:
                raise
            release_connection()
            time.sleep(STORE_AGAIN_AFTER)
        else:
            return


def _hear_all(docket: Docket, replies: Sequence[Reply]) -> None:
    cases = {case.saga.id: case for case in docket.load({asked.saga_id for asked, _ in replies})}
    replies = [reply for reply in replies if reply.asked.saga_id in cases]
    # Only a hit that identifies the music can turn out to be an item that we already have.
    telling = (one for one in replies if one.asked.by == "source" or not cases[one.asked.saga_id].item)
    hits = [hit for reply in telling if isinstance(reply.candidates, Sequence) for hit in reply.candidates]
    refs, codes = {ref_of_hit(hit) for hit in hits} - {""}, {hit.code for hit in hits if hit.code}
    db.lock_names(refs | codes)  # or two transactions would each make the same new item
    docket.catalogue.search(refs=refs, codes=codes)
    heard: list[tuple[Case, ProviderState]] = []
    for asked, candidates in replies:
        case = cases[asked.saga_id]
        if is_current(state := case.states[asked.provider], asked.generation):
            hear(case, state, candidates)
            heard.append((case, state))
    docket.recognise(case for case, state in heard if state.state == State.FOUND)
    docket.advance(dict.fromkeys(case for case, _ in heard))


def _store_at_once(replies: Sequence[Reply]) -> None:
    edit(lambda docket: _hear_all(docket, replies))


_group_commit = GroupCommit(_store_at_once, MOST_TOGETHER)
