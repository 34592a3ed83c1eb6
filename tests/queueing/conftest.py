from dataclasses import replace

import dramatiq
import pytest
from dramatiq import Message, Worker

from bridgebeats.monitoring.queues import wait_reason
from bridgebeats.queueing.broker import StreamsBroker
from bridgebeats.queueing.delivery import Work
from bridgebeats.queueing.inspection import flush_aged, inspect_queue
from bridgebeats.queueing.lanes import Lane
from bridgebeats.queueing.middleware import ThreadShares
from bridgebeats.queueing.policy import Limits, Policy
from bridgebeats.queueing.store import CONSUMER, GROUP


class AdjustablePolicy(Policy):
    def __init__(self):
        self.current = Limits(gate_size=0, retry_backoff=0.001, cooldown=0.001, batch_sizes={"many": 5})
        self.pauses = []
        self.spending = []

    def limits(self, queue):
        return self.current

    def save_pause(self, queue, pause):
        self.pauses.append(pause)

    def load(self, queue):
        return self.pauses, self.spending


class Rig:
    """A broker with the queue `q`, whose consumer a test drives by hand or through a real worker."""

    def __init__(self, url, policy=None):
        self.policy = policy or AdjustablePolicy()
        self.broker = StreamsBroker(url=url, policy=self.policy)
        self.broker.lanes.threads = ThreadShares(1000)
        self.broker.declare_queue("q")
        self.client = self.broker.client
        self.store = self.broker.store("q")
        self.consumer = self.broker.consume("q", timeout=0)
        self.worker = None

    def another(self):
        """As a second process would see the same Redis."""
        return Rig(self.broker.url, self.policy)

    def limit(self, **limits):
        self.policy.current = replace(self.policy.current, **limits)

    def send(self, *values, lane="background", queue="q", actor="act", **how):
        works = (Work(Message(queue, actor, (v,), {}, {}), Lane(lane), value=str(v), **how) for v in values)
        return self.broker.submit(works)

    def batch(self, *values, lane="background", **how):
        return self.send(*values, lane=lane, operation="many", partition="US", **how)

    def claim(self):
        """Every delivery that can be had now. The first reads only learn the epoch and the bulk lane."""
        deliveries, empty_reads = [], 0
        while empty_reads < 2:
            if delivery := next(self.consumer):
                deliveries.append(delivery)
            empty_reads = 0 if delivery else empty_reads + 1
        return deliveries

    def values(self):
        return [[entry.message.args[0] for entry in delivery.entries] for delivery in self.claim()]

    def finish(self, delivery, error=None):
        """As a worker thread does once the actor has returned or raised."""
        self.broker.emit_after("process_message", delivery, exception=error)
        self.consumer.ack(delivery)
        self.consumer.close()

    def age_leases(self, stream="queue:q:background"):
        ids = [entry["message_id"] for entry in self.client.xpending_range(stream, GROUP, "-", "+", 1000)]
        self.client.xclaim(stream, GROUP, CONSUMER, 0, ids, idle=3_600_000, justid=True)

    def skip_waits(self):
        """Moves the clock past every delay and cooldown."""
        self.client.zunionstore("queue:q:delayed", {"queue:q:delayed": 0})
        self.client.delete("queue:q:cooldowns")

    def tick(self):
        flush_aged(self.store, self.policy.current)

    def actor(self, function, queue="q", name="act", **options):
        return dramatiq.actor(function, actor_name=name, queue_name=queue, broker=self.broker, **options)

    def work(self, threads=4, keep_consumers=False):
        if not keep_consumers:
            self.broker.consumers.clear()
        self.worker = Worker(self.broker, worker_threads=threads, worker_timeout=20)
        self.worker.start()

    def join(self, queue="q"):
        self.broker.join(queue, timeout=30_000)

    @property
    def state(self):
        return inspect_queue(self.store, self.policy.current)

    @property
    def whys(self):
        state = self.state
        return {str(one.stream): wait_reason(state, one)[0] for one in state.streams if one.waiting}

    @property
    def dead(self):
        return self.store.read_dead(1000)


def rig_on(url):
    rig = Rig(url)
    yield rig
    if rig.worker:
        rig.worker.stop(2000)


@pytest.fixture
def rig(redis_client, redis_server):
    yield from rig_on(redis_server.url)


@pytest.fixture
def breakable_rig(spare_redis, monkeypatch):
    monkeypatch.setattr("dramatiq.worker.CONSUMER_RESTART_DELAY_SECS", 0.05)
    yield from rig_on(spare_redis.url)


@pytest.fixture
def fake_rig(request):
    yield from rig_on(f"fakeredis://{request.node.name}")
