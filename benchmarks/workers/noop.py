"""The same two actors on each queue system. BENCHMARK_SYSTEM picks the system.

The peers get our worker's garbage-collector setting. Dramatiq keeps only the middleware whose work ours does
too: retries and time limits.
"""

import gc
import itertools
import os
import sys
import time

import redis

SYSTEM, URL = os.environ["BENCHMARK_SYSTEM"], os.environ["REDIS_URL"]
LANES = ("interactive", "background", "bulk")
reports = redis.Redis.from_url(URL)
served = itertools.count(1)


def nothing(total: int) -> None:
    if next(served) in (1, total):
        reports.rpush("reports", time.time())


def picked_up(sent_at: float) -> None:
    reports.rpush("reports", time.time() - sent_at)


if SYSTEM != "bridgebeats":
    gc.set_threshold(int(os.environ["BENCHMARK_GC_THRESHOLD"]))

if SYSTEM == "celery":
    from celery import Celery

    app = Celery(broker=URL.replace("unix://", "redis+socket://"))
    app.conf.update(task_acks_late=True, task_ignore_result=True)
    senders = {f.__name__: app.task(f, name=f.__name__).delay for f in (nothing, picked_up)}
elif SYSTEM == "dramatiq":
    import dramatiq
    from dramatiq.brokers.redis import RedisBroker
    from dramatiq.middleware import Retries, TimeLimit

    dramatiq.set_broker(RedisBroker(url=URL, middleware=[TimeLimit(), Retries()]))
    senders = {f.__name__: dramatiq.actor(f).send for f in (nothing, picked_up)}
else:  # the product's own broker, policy and middleware
    import django
    import dramatiq

    django.setup()
    lanes = itertools.cycle(LANES)
    noop = dramatiq.actor(nothing)
    senders = {
        "nothing": lambda total: noop.send_with_options(args=(total,), lane=next(lanes)),
        "picked_up": dramatiq.actor(picked_up).send,
    }

if __name__ == "__main__":  # each line of input is a number of no-ops to send, or 0 for one timed message
    for line in sys.stdin:
        for _ in range(int(line)):
            senders["nothing"](int(line))
        if not int(line):
            senders["picked_up"](time.time())
        print(flush=True)
