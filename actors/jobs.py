import dramatiq

from bridgebeats.control.chores import HOUSEKEEPING
from bridgebeats.jobs import feeder, lifecycle


@dramatiq.actor(queue_name=HOUSEKEEPING)
def feed_jobs() -> None:
    feeder.feed_jobs()


@dramatiq.actor(queue_name=HOUSEKEEPING)
def delete_old_jobs() -> None:
    lifecycle.apply_retention()
