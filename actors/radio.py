import dramatiq

from bridgebeats.radio import backlog, retention, webhooks, writer
from bridgebeats.radio.enrichment import admission, enricher
from bridgebeats.radio.events import ENRICHMENT_QUEUE, QUEUE, WEBHOOK_QUEUE, NowPlayingProbed
from bridgebeats.runtime.periodic import HOUSEKEEPING


@dramatiq.actor(queue_name=QUEUE)
def write_probes() -> None:
    writer.write_batch()


@dramatiq.actor(queue_name=QUEUE)
def replay_probe(event: str) -> None:
    backlog.add(NowPlayingProbed.model_validate_json(event))


@dramatiq.actor(queue_name=ENRICHMENT_QUEUE)
def enrich_songs() -> None:
    enricher.enrich_batch()


@dramatiq.actor(queue_name=ENRICHMENT_QUEUE)
def admit_songs() -> None:
    admission.admit_round()


@dramatiq.actor(queue_name=WEBHOOK_QUEUE)
def deliver_webhook(id: str) -> None:
    webhooks.deliver(id)


@dramatiq.actor(queue_name=HOUSEKEEPING)
def sweep_radio() -> None:
    if backlog.inspect().waiting:
        backlog.wake_writer()
    enricher.sweep()
    webhooks.sweep()


@dramatiq.actor(queue_name=HOUSEKEEPING)
def forget_old_plays() -> None:
    retention.apply_retention()
    webhooks.forget_old()
