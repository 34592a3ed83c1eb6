"""The broker and its middleware, as django-dramatiq builds them."""

from settings.stores import REDIS_URL

DRAMATIQ_BROKER = {
    "BROKER": "bridgebeats.queueing.broker.StreamsBroker",
    "OPTIONS": {"url": REDIS_URL, "policy": "bridgebeats.runtime.policy.TunedPolicy"},
    "MIDDLEWARE": [
        "dramatiq.middleware.TimeLimit",  # 10 minutes, after which the message is retried
        "bridgebeats.monitoring.logs.SagaContext",
        "bridgebeats.runtime.middleware.DjangoWorker",
    ],
}

# Only a worker imports the actors: `actors/tasks.py` gathers them.
DRAMATIQ_AUTODISCOVER_MODULES = ["tasks"]
DRAMATIQ_IGNORED_MODULES = ["django_dramatiq.tasks"]
