from contextlib import closing

import orjson
import pytest
import requests
import websocket

from bridgebeats.simulator.bluesky_records import POST, address_of, post, repost

LONG_AGO = 10**15


def subscribe(simulator, version, query):
    url = simulator.environment()["JETSTREAM_URL"].split(",")[2 - version]
    return closing(websocket.create_connection(f"{url}?{query}", timeout=30))


def get_posts(simulator, addresses):
    url = f"{simulator.environment()['BLUESKY_API_URL']}/xrpc/app.bsky.feed.getPosts"
    return requests.get(url, params={"uris": addresses}, timeout=30)


def test_cursors_are_inclusive_as_times_and_as_sequence_numbers(simulator):
    for number in range(3):
        simulator.command("publish", record=post(str(number)), time_us=2 * LONG_AGO + number)

    with subscribe(simulator, 1, f"cursor={2 * LONG_AGO + 1}") as socket:
        assert orjson.loads(socket.recv())["commit"]["record"]["text"] == "1"
    with subscribe(simulator, 2, f"cursor={LONG_AGO}") as socket:
        seq = orjson.loads(socket.recv())["payload"]["seq"]
    with subscribe(simulator, 2, f"cursor={seq + 2}") as socket:
        assert orjson.loads(socket.recv())["payload"]["record"]["text"] == "2"


def test_with_no_cursor_only_new_events_of_the_wanted_collections_arrive(simulator):
    old = simulator.command("publish", record=post("old"))
    with subscribe(simulator, 1, f"wantedCollections={POST}") as socket:
        simulator.command("publish", record=repost(old))
        simulator.command("publish", record=post("new"))

        assert orjson.loads(socket.recv())["commit"]["record"]["text"] == "new"


@pytest.mark.parametrize("query", [f"wantedCollections={POST}", "cursor=5", "cursor=soon"])
def test_v2_refuses_what_the_real_one_does(simulator, query):
    with pytest.raises(websocket.WebSocketBadStatusException, match="400"):
        subscribe(simulator, 2, query)


def test_invented_posts_can_be_fetched_as_they_were_streamed(simulator):
    simulator.command("chatter", events=20, music=0.5)
    with subscribe(simulator, 1, f"cursor={LONG_AGO}&wantedCollections={POST}") as socket:
        events = [orjson.loads(socket.recv()) for _ in range(10)]
    streamed = {
        f"at://{one['did']}/{POST}/{one['commit']['rkey']}": one["commit"]["record"] for one in events
    }

    views = get_posts(simulator, [*streamed, f"at://did:plc:nobody/{POST}/gone"]).json()["posts"]

    assert {view["uri"]: view["record"] for view in views} == streamed


def test_too_many_addresses_or_a_malformed_one_fail_the_call(simulator):
    assert get_posts(simulator, [address_of(number) for number in range(26)]).status_code == 400
    assert get_posts(simulator, [address_of(1), "no address"]).status_code == 400
