"""Wakes radio's actors. Their work waits elsewhere, so one poke stands for any number that follow it."""

from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.lanes import Lane

QUEUE = "radio"
GATHER_SECONDS = 0.2


def poke_writer() -> None:
    get_broker().send(QUEUE, "write_probes", lane=Lane.INTERACTIVE, once=True)


def poke_enricher(delay: float = GATHER_SECONDS) -> None:
    get_broker().send(QUEUE, "enrich_songs", delay=delay, once=True)


def poke_admission(delay: float = 0) -> None:
    get_broker().send(QUEUE, "admit_songs", delay=delay, once=True)
