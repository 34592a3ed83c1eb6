import dramatiq

from bridgebeats.lookups import dead_letters, maintenance, worker
from bridgebeats.providers.registry import NAMES
from bridgebeats.providers.short_links import ShortLinks
from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.delivery import Delivery
from bridgebeats.redis import Lease
from bridgebeats.runtime import policy
from bridgebeats.runtime.periodic import HOUSEKEEPING

# Disabled providers too, so that work left in their queues is settled.
for name in NAMES:
    get_broker().declare_queue(name)


@dramatiq.actor(queue_name=ShortLinks.name, takes_delivery=True)
def ask_provider(delivery: Delivery) -> None:
    """Serves every provider's queue."""
    worker.make_call(delivery)


@dramatiq.actor(queue_name=ShortLinks.name, takes_delivery=True)
def probe_provider(delivery: Delivery) -> None:
    worker.probe(delivery)


@dramatiq.actor(queue_name=HOUSEKEEPING)
def sweep_lookups() -> None:
    with Lease(get_broker().client, "sweep", 10) as ours:
        if ours:
            maintenance.enqueue_lost_steps()
            maintenance.expire_sagas()
            policy.save_spending()


@dramatiq.actor(queue_name=HOUSEKEEPING)
def replace_late_providers(saga_ids: list[str]) -> None:
    maintenance.seek_stand_ins(saga_ids)


@dramatiq.actor(queue_name=HOUSEKEEPING)
def retry_failed_lookups() -> None:
    maintenance.retry_failed()


@dramatiq.actor(queue_name=HOUSEKEEPING)
def collect_dead_letters() -> None:
    dead_letters.collect()


@dramatiq.actor(queue_name=HOUSEKEEPING)
def apply_retention() -> None:
    maintenance.apply_retention()
