import dramatiq

from bridgebeats.radio import retention, writer
from bridgebeats.radio.enrichment import admission, enricher
from bridgebeats.radio.events import QUEUE
from bridgebeats.runtime.periodic import HOUSEKEEPING


@dramatiq.actor(queue_name=QUEUE)
def write_probes() -> None:
    writer.write_batch()


@dramatiq.actor(queue_name=QUEUE)
def enrich_songs() -> None:
    enricher.enrich_batch()


@dramatiq.actor(queue_name=QUEUE)
def admit_songs() -> None:
    admission.admit_round()


@dramatiq.actor(queue_name=HOUSEKEEPING)
def sweep_radio() -> None:
    writer.write_batch()
    enricher.sweep()


@dramatiq.actor(queue_name=HOUSEKEEPING)
def forget_old_plays() -> None:
    retention.apply_retention()
