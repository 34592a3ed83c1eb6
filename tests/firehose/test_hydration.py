from threading import Event

import pytest

from bridgebeats.firehose import buffer as limits
from bridgebeats.firehose.buffer import PostBuffer
from bridgebeats.firehose.hydration import Hydrator
from bridgebeats.simulator.bluesky_records import address_of, post, repost
from tests.firehose.helpers import Clock, event, links_in, now_us, spotify


class Bench:
    """A buffer and its hydrator, on a clock that the test moves."""

    def __init__(self, simulator):
        self.simulator = simulator
        self.clock = Clock()
        self.buffer = PostBuffer(clock=self.clock)
        self.hydrator = Hydrator(simulator.environment()["BLUESKY_API_URL"], self.buffer, Event())
        self._numbers = iter(range(1000, 10**6))

    def old_post(self, record, **options):
        return self.simulator.command("publish", record=record, streamed=False, **options)

    def read(self, record, time_us=None):
        number = next(self._numbers)
        self.buffer.add(event(number, record, time_us))
        return address_of(number)

    def step(self, after=limits.LINGER):
        self.clock.now += after
        return self.hydrator.step()

    @property
    def batches(self):
        return [len(call.values) for call in self.simulator.log("bluesky")]


@pytest.fixture
def bench(idle_engine):
    idle_engine.tune(hydration_per_second=10_000)
    return Bench(idle_engine.simulator)


def test_a_full_batch_of_25_leaves_at_once_and_the_rest_after_a_linger(bench):
    for number in range(30):
        address = bench.old_post(post(link=spotify(number)))
        bench.read(repost(address))
        bench.read(repost(address))

    bench.step(after=0)
    bench.step(after=0)
    assert bench.batches == [25]

    bench.step()
    assert bench.batches == [25, 5]
    assert sorted(links_in(bench.buffer)) == [spotify(number // 2) for number in range(60)]


def test_posts_that_were_seen_or_fetched_cost_no_call_even_without_music(bench):
    addresses = [bench.old_post(post(link=spotify(1))), bench.old_post(post("no music"))]
    addresses += [bench.read(post(card=spotify(2))), bench.read(post("none here either"))]
    for _ in range(2):
        for address in addresses:
            bench.read(repost(address))
        bench.step()

    assert bench.batches == [2]
    assert sorted(links_in(bench.buffer)) == [spotify(1)] * 2 + [spotify(2)] * 3


@pytest.mark.parametrize("seen", [True, False])
@pytest.mark.parametrize("card", ["", spotify(3)])
def test_a_repost_shares_what_a_post_quotes_and_a_quote_only_the_post(bench, seen, card):
    make = bench.read if seen else bench.old_post
    quoting = make(post(link=spotify(2), card=card, quote=make(post(link=spotify(1)))))
    own = {spotify(2), card} - {""}

    for record, shown in ((repost(quoting), own | {spotify(1)}), (post(quote=quoting), own)):
        bench.buffer.stored(len(links_in(bench.buffer)))
        bench.read(record)
        bench.step()
        assert set(links_in(bench.buffer)) == shown


def test_authors_who_hide_from_the_signed_out_are_not_read(bench):
    hidden = bench.old_post(post(link=spotify(1)), labels=["!no-unauthenticated"])
    bench.read(repost(hidden))
    bench.read(repost(bench.old_post(post(link=spotify(2), quote=hidden))))

    bench.step()

    assert links_in(bench.buffer) == [spotify(2)]


def test_a_post_that_is_not_there_is_fetched_once_more(bench):
    late, gone = address_of(1), address_of(2)
    bench.read(repost(late))
    bench.read(repost(gone))
    bench.step()
    bench.old_post(post(link=spotify(1)), address=late)

    for _ in range(3):
        bench.step(after=limits.INDEXING_DELAY)

    assert (bench.batches, links_in(bench.buffer), bench.buffer.waiting) == ([2, 2], [spotify(1)], 0)


def test_a_malformed_address_is_never_sent(bench):
    for address in ("", "at://did:plc:a/app.bsky.feed.post/x y", "at://did:plc:a/app.bsky.feed.generator/x"):
        bench.read(repost(address))

    bench.step()

    assert (bench.batches, bench.buffer.waiting) == ([], 0)


def test_one_post_that_is_refused_fails_no_other(bench):
    addresses = [bench.old_post(post(link=spotify(number))) for number in range(8)]
    bench.simulator.inject("bluesky", "bad_request", value=addresses[3])
    for address in addresses:
        bench.read(repost(address))

    bench.step()

    assert links_in(bench.buffer) == [spotify(number) for number in range(8) if number != 3]


def test_one_post_that_is_nested_too_deep_fails_no_other(bench):
    deep = []
    for _ in range(220):
        deep = [deep]
    bench.read(repost(bench.old_post(post() | {"deep": deep})))
    bench.read(repost(bench.old_post(post(link=spotify(1)))))

    bench.step()

    assert links_in(bench.buffer) == [spotify(1)]


@pytest.mark.parametrize("fault", ["server_error", "html", "disconnect", "wrong_shape"])
def test_a_failed_call_keeps_its_batch_and_backs_off(bench, fault):
    bench.read(repost(bench.old_post(post(link=spotify(1)))))
    bench.simulator.inject("bluesky", fault, times=2)

    assert [bench.step() for _ in range(3)] == [1, 2, 0]
    assert links_in(bench.buffer) == [spotify(1)]


def test_a_throttle_lasts_until_the_time_that_it_names(bench):
    bench.read(repost(address_of(1)))
    bench.simulator.inject("bluesky", "throttle", retry_after=200)

    assert 150 < bench.step() <= 201


def test_the_cursor_stays_behind_a_repost_until_its_post_is_fetched(bench):
    start = now_us()
    bench.read(repost(bench.old_post(post(link=spotify(1)))), start)
    bench.read(post("later"), start + 10**8)
    assert bench.buffer.unstored()[1] == start

    bench.step()

    assert bench.buffer.unstored()[1] == start + 10**8


def test_reposts_are_shed_and_counted_past_a_size_or_an_age(bench, monkeypatch):
    monkeypatch.setattr(limits, "MOST_WAITING", 5)
    for number in range(8):
        bench.read(repost(address_of(number)))
    bench.read(post(link=spotify(1)))
    assert (bench.buffer.waiting, bench.buffer.counts["shed_reposts"]) == (5, 3)

    bench.clock.now += limits.LONGEST_WAIT + 1

    assert bench.buffer.unstored()[1] == bench.buffer.position
    assert (bench.buffer.counts["shed_reposts"], links_in(bench.buffer)) == (8, [spotify(1)])


def test_the_post_cache_keeps_those_in_use_and_forgets_the_rest(bench, monkeypatch):
    monkeypatch.setattr(limits, "MOST_CACHED", 10)
    popular, forgotten = bench.read(post("popular")), bench.read(post("forgotten"))
    for _ in range(20):
        bench.read(post("another"))
        bench.read(repost(popular))
    assert bench.buffer.waiting == 0

    bench.read(repost(forgotten))

    assert bench.buffer.waiting == 1
