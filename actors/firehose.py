import dramatiq

from bridgebeats.firehose import ledger
from bridgebeats.runtime.periodic import HOUSEKEEPING


@dramatiq.actor(queue_name=HOUSEKEEPING)
def tend_shares() -> None:
    """A running firehose counts far sooner. This is for the lookups that finish after it has stopped."""
    ledger.count_resolved()
    ledger.forget_old()
