"""Each of the fault run's checks passes the truth and notices its own breach."""

from dataclasses import replace

import pytest

from benchmarks.faults import checks
from benchmarks.faults.evidence import Verdict, work_in
from benchmarks.faults.throttles import Throttle
from benchmarks.faults.truth import Question
from bridgebeats.queueing.broker import get_broker
from bridgebeats.simulator.catalogue import Catalogue

TRACK, OTHER = map(Catalogue.tidy().track, (1, 2))
RIGHT = Verdict(
    "lookup",
    Question(TRACK.url("spotify"), TRACK, "spotify"),
    "complete",
    {"spotify": "found", "tidal": "found"},
    {"spotify": TRACK.id("spotify"), "tidal": TRACK.id("tidal")},
)
ONLY_SOURCE = {"spotify": TRACK.id("spotify")}


@pytest.mark.parametrize(
    ("check", "breach"),
    [
        (checks.unfinished, {"status": "lost"}),
        (checks.unfinished, {"status": "partial", "states": {"tidal": "pending"}}),
        (checks.wrong_links, {"links": {"tidal": OTHER.id("tidal")}}),
        (checks.false_misses, {"status": "not_found", "links": {}}),
        (checks.false_misses, {"states": {"spotify": "found", "tidal": "not_found"}, "links": ONLY_SOURCE}),
    ],
)
def test_a_lookup_is_judged_by_the_simulators_truth(check, breach):
    assert check([RIGHT]) == []
    assert len(check([RIGHT, replace(RIGHT, **breach)])) == 1


def test_another_recording_passes_only_where_no_reply_tells_it_from_one_that_is_not_listed():
    lacking = {"tidal": 1.0, "spotify": 1.0}
    catalogue = Catalogue.tidy(rerecorded=1.0, live_album=1.0, newer_only=lacking)
    from_2025 = 351

    def wrong(provider, edition, index=1):
        older = catalogue.track(index)
        links = {provider: older.other(edition).id(provider)}
        return checks.wrong_links([Verdict("lookup", Question(older.code, older), "complete", {}, links)])

    assert not wrong("tidal", "rerecording", from_2025)
    assert wrong("spotify", "rerecording", from_2025)
    assert wrong("deezer", "rerecording", from_2025)
    assert wrong("tidal", "rerecording")
    assert wrong("tidal", "live_album")


def test_an_answer_that_differs_from_a_fresh_one_is_noticed():
    ours = replace(RIGHT, result={"id": "a", "album": "Studio"})

    assert checks.shaped_by_history([(ours, replace(ours, result={"id": "b", "album": "Studio"}))]) == []
    assert len(checks.shaped_by_history([(ours, replace(ours, result={"album": "Live"}))])) == 1


def test_what_is_doubled_or_too_soon_is_noticed():
    assert checks.doubled_plays([(1, "A"), (2, "A"), (1, "B"), (1, "A")]) == ["station 1 played A 2 times"]
    assert (checks.doubled_shares(3, 3), len(checks.doubled_shares(4, 3))) == ([], 1)
    throttles = [Throttle("tidal", 0, 1, hasty_calls=0), Throttle("spotify", 0, 1, hasty_calls=2)]
    assert checks.ignored_throttles(throttles) == ["spotify got 2 calls too soon"]
    assert checks.server_errors({200: 9, 503: 2, 500: 1}) == ["1 answers were 500"]


def test_work_left_in_redis_is_noticed(redis_client, db):
    assert work_in(redis_client) == {}

    get_broker().send("tidal", "ask_provider")

    assert checks.left_in_redis(work_in(redis_client)) == ["queue:tidal:background holds 1"]
