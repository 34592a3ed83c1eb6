import dramatiq

from bridgebeats.jobs import feeder, lifecycle
from bridgebeats.runtime.periodic import HOUSEKEEPING


@dramatiq.actor(queue_name=HOUSEKEEPING)
def feed_jobs() -> None:
    feeder.feed_jobs()


@dramatiq.actor(queue_name=HOUSEKEEPING)
def delete_old_jobs() -> None:
    lifecycle.apply_retention()
