import dramatiq

from bridgebeats.firehose import shares
from bridgebeats.runtime.periodic import HOUSEKEEPING


@dramatiq.actor(queue_name=HOUSEKEEPING)
def tend_shares() -> None:
    """A running firehose counts far sooner. This is for the lookups that finish after it has stopped."""
    shares.count_resolved()
    shares.forget_old()
