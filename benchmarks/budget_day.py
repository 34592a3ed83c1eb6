"""Radio, the firehose, genres and a job all want more of Spotify's budget than there is, for two days.

`crowd` runs this inside a service. The admission, the limits and the broker are the real ones, but no call is
made, and the clock is moved by making what Redis has stored older.
"""

from itertools import count

from dramatiq import Message

from bridgebeats.lookups.admission import room
from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.callers import Caller
from bridgebeats.queueing.delivery import Work
from bridgebeats.queueing.inspection import flush_aged
from bridgebeats.queueing.lanes import Lane
from bridgebeats.queueing.middleware import ThreadShares
from bridgebeats.queueing.policy import Spend

QUEUE = "spotify"
WINDOW = 200
ROUNDS_AN_HOUR = 6
FEEDS = {  # with the lookups that each finds in a round
    "firehose": (Lane.BULK, "track-id", 30),
    "radio": (Lane.BACKGROUND, "track-search", 3),
    "genres": (Lane.BULK, "artist-id", 50),
}

broker = get_broker()
store = broker.store(QUEUE)
values = map(str, count())


def send(caller: Caller, lane: Lane, operation: str, amount: int) -> None:
    message = Message(QUEUE, "nothing", (), {}, {})
    broker.submit(Work(message, lane, operation, value=next(values), caller=caller) for _ in range(amount))


def serve_all_that_may_go() -> None:
    flush_aged(store, broker.policy.limits(QUEUE))
    consumer, empty_reads = broker.consume(QUEUE, timeout=0), 0
    while empty_reads < 2:
        store.client.delete(store.key("pace"))
        delivery = next(consumer)
        empty_reads = 0 if delivery else empty_reads + 1
        if delivery:
            broker.emit_after("process_message", delivery)
            consumer.ack(delivery)


def pass_an_hour() -> None:
    spending = store.spending()
    store.client.delete(store.key("spent"))
    store.merge(spending=[Spend(one.hour - 1, one.total, one.by_caller) for one in spending])


def main() -> None:
    broker.lanes.threads, job = ThreadShares(32), Caller("key:1", "job")
    for hour in range(1, 49):
        for _ in range(ROUNDS_AN_HOUR):
            send(job, Lane.BACKGROUND, "track-id", WINDOW - store.lines().get((Lane.BACKGROUND, job), 0))
            for feed, (lane, operation, found) in FEEDS.items():
                send(Caller(feed), lane, operation, min(found, room(QUEUE, WINDOW, Caller(feed))))
            serve_all_that_may_go()
        if hour % 24 == 0:
            queue = broker.inspect(QUEUE)
            spent = {name: sum(queue.spending_in_share(name).values()) for name in ("jobs", *FEEDS)}
            shares = ", ".join(f"{name} {n / queue.limits.daily_budget:.1%}" for name, n in spent.items())
            print(f"Day {hour // 24}: {shares} (target: 50, 25, 20 and 5%, within a tenth)")
        pass_an_hour()
