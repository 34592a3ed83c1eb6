import logging

import dramatiq

from bridgebeats.genres import artists, refresh
from bridgebeats.queueing.delivery import Delivery
from bridgebeats.runtime.periodic import HOUSEKEEPING

logger = logging.getLogger(__name__)


@dramatiq.actor(queue_name=HOUSEKEEPING)
def refresh_genres(force: bool = False) -> None:
    try:
        refresh.check(force=force)
    except Exception:
        logger.exception("The genre refresh will try again in %d s", refresh.AFTER_ERROR)
        raise dramatiq.Retry(delay=refresh.AFTER_ERROR * 1000) from None


@dramatiq.actor(queue_name=artists.PROVIDER, takes_delivery=True)
def fetch_genres(delivery: Delivery) -> None:
    try:
        artists.fetch(delivery)
    finally:
        refresh.check_soon()
