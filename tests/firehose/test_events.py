import os
from contextlib import suppress
from pathlib import Path

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridgebeats.firehose.buffer import PostBuffer
from bridgebeats.firehose.events import Event, Notice, read_event
from bridgebeats.firehose.posts import MOST_LINKS, music_in, quoted_by
from bridgebeats.simulator.bluesky_records import POST, post
from tests.firehose.helpers import event, frame, links_in, made_events, spotify


def music(record):
    return music_in(event(1, record).record)


def test_both_formats_give_the_same_events():
    *events, info, error = map(read_event, made_events(2))

    assert events == [read_event(line) for line in made_events(1)]
    assert (info, error) == (Notice("OutdatedCursor"), Notice("ConsumerTooSlow"))


def test_links_come_from_facets_cards_bare_text_and_reposts_once_a_post():
    buffer = PostBuffer()
    for line in made_events(1):
        buffer.add(read_event(line))

    assert links_in(buffer) == [
        spotify(1),
        spotify(2).replace("track/", "album/"),
        spotify(3),
        spotify(4),
        "https://music.apple.com/us/song/1000000002",
        "https://tidal.com/track/100000003",
        "https://spotify.link/FakeShort01",
        *map(spotify, (7, 8, 9, 10, 11, 1)),
    ]
    assert buffer.waiting == 4  # three quotes and a repost; not the quoted feed
    assert buffer.position == 1798900000480000


def test_the_recorded_sample_is_read_without_a_bad_event():
    if not (folder := os.environ.get("BRIDGEBEATS_PUBLIC_DATA")):
        pytest.skip("BRIDGEBEATS_PUBLIC_DATA is not set")
    buffer = PostBuffer()
    for line in Path(folder, "jetstream-sample.jsonl").read_bytes().splitlines():
        buffer.add(read_event(line))

    assert (buffer.counts["events"], buffer.counts["links"], buffer.waiting) == (152, 0, 15)


def test_of_youtube_only_youtube_music_counts():
    song = "https://music.youtube.com/watch?v=abcdefghijk"

    assert music(post(link=f"{song}&si=tracker")) == (song,)
    assert music(post(link="https://www.youtube.com/watch?v=abcdefghijk")) == ()
    assert music(post("https://youtu.be/abcdefghijk")) == ()


def test_the_label_of_a_link_is_not_read_as_another():
    record = post("今日 " + spotify(1), link="https://tidal.com/track/123456789012345")
    record["text"] = record["text"].replace("...", "   ")

    assert music(record) == (spotify(1), "https://tidal.com/track/123456789012345")


def test_a_field_of_the_wrong_type_hides_no_link_beside_it():
    record = post(card=spotify(1), link=spotify(2)) | {"text": 7, "entities": "none"}
    record["facets"] += [None, {"features": 3}, {"features": [{"uri": ["x"]}], "index": "here"}]

    assert music(record) == (spotify(1), spotify(2))


def test_a_post_gives_only_so_many_links():
    assert len(music(post(" ".join(map(spotify, range(40)))))) == MOST_LINKS


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"[]",
        b"{}",
        b'{"time_us": "\xff"}',
        b'{"time_us": 1798900000}',
        b'{"payload": {"time": "yesterday"}}',
        b'{"time_us": 1798900000000000, "commit": {"operation": "create"}}',
        b'{"time_us": 1798900000000000, "x": ' + b"[" * 100_000 + b"]" * 100_000 + b"}",
    ],
    ids=lambda data: repr(data[:40]),
)
def test_a_bad_frame_is_a_value_error(data):
    with pytest.raises(ValueError):
        read_event(data)


KEYS = (
    "text facets features index byteStart byteEnd uri embed external media record entities type value subject"
)
LEAVES = st.none() | st.integers(-9, 2**62) | st.text() | st.sampled_from([spotify(1), "link", "é/ü"])
ANYTHING = st.recursive(
    LEAVES,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=3)
    ),
    max_leaves=8,
)


@given(st.dictionaries(st.sampled_from(KEYS.split()), ANYTHING))
def test_a_record_of_any_shape_is_read(record):
    read = read_event(frame(1, {**record, "$type": POST}))

    assert set(music_in(read.record)) <= {spotify(1)}
    assert quoted_by(read.record) is None


@given(st.text(), st.lists(st.tuples(st.integers(-5, 60), st.integers(-5, 2**62))))
def test_facets_may_point_anywhere(text, spans):
    facets = [{"index": {"byteStart": start, "byteEnd": end}} for start, end in spans]

    assert music(post(f"{text}/", card=spotify(1)) | {"facets": facets}) == (spotify(1),)


@given(st.binary() | ANYTHING.map(orjson.dumps))
def test_no_other_error_comes_from_any_frame(data):
    with suppress(ValueError):
        assert isinstance(read_event(data), Event | Notice)


@pytest.mark.parametrize(
    ("rkey", "created_at", "counts"),
    [
        ("3mzuo5a5e2222", "2026-11-09T10:00:00Z", False),
        ("3n5uvw6nm2222", "2026-11-09T10:00:00Z", False),
        ("3n64hcwzu2222", "2026-11-09T10:00:00Z", True),
        ("3mzuo5a5e2222", "2027-01-02T14:26:39Z", True),
    ],
)
def test_the_old_posts_of_a_resynced_account_are_not_new_shares(rkey, created_at, counts):
    """The keys are of 2026-11-09, 2026-12-30 and 2027-01-02, and the event is of that last day."""
    frame = orjson.loads(made_events(2)[0])
    frame["payload"]["rkey"], frame["payload"]["record"]["createdAt"] = rkey, created_at
    assert bool(read_event(orjson.dumps(frame)).collection) is counts
