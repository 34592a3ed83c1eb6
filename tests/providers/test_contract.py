"""What every client owes the engine, held against the simulator's replies and recorded ones alike."""

import json
from contextlib import suppress
from pathlib import Path

import pytest

from bridgebeats.management.recording import INDEX
from bridgebeats.music.codes import canonical_barcode, read_isrc
from bridgebeats.music.links import read_link
from bridgebeats.music.models import Music, Query
from bridgebeats.providers.base import (
    ID_OPERATIONS,
    BatchRefusedError,
    Missing,
    ThrottledError,
    UnavailableError,
    kind_of,
)
from bridgebeats.simulator.catalogue import Catalogue
from bridgebeats.simulator.music import JAPAN
from tests.providers.clients import LISTENBRAINZ, ROWS, recorded

CATALOGUE = Catalogue.tidy()
BEYOND = Catalogue.tidy(size=10 * CATALOGUE.size)
BROKEN = ("server_error", "bad_gateway", "html", "empty", "wrong_shape", "truncated", "disconnect", "errors")
BROKEN += ("gateway_not_found", "route_not_found", "service_not_found")


def named(value):
    return value.client.__name__ if hasattr(value, "client") else value if isinstance(value, str) else ""


def cases(*parameters):
    return pytest.mark.parametrize(*parameters, ids=named)


OPERATIONS = [(row, it) for row in ROWS for it in row.client.batch_sizes if it != "artist-id"]
every_operation = cases(("row", "operation"), OPERATIONS)
every_batch = cases(
    ("row", "operation"), [(row, it) for row, it in OPERATIONS if row.client.batch_sizes[it] > 1]
)
every_client = cases("row", ROWS)


def item_for(operation, index, catalogue=CATALOGUE):
    return catalogue.album(index) if kind_of(operation) == "album" else catalogue.track(index)


def value_for(provider, operation, item):
    if operation == "artist-id":
        return item.credits[0].id(provider.name)
    if provider.name == "listenbrainz":
        return provider.propose(Music(title=item.title, artists=item.artists), "spotify")[0].value
    if operation in (*ID_OPERATIONS, "track-ids"):
        return item.id(provider.name)
    if operation.endswith("-search"):
        return provider.search_text(item.kind, item.title, item.artists[0])
    if operation == "upc" and provider.name == "tidal":
        return item.code.zfill(13)
    return item.url("spotify") if operation == "link" else item.code_on(provider.name)


def checked_fetch(provider, operation, values, country="US"):
    """The records for each value that got an answer."""
    answers = provider.fetch(operation, values, country)
    replies = {value: [] if isinstance(it, Missing) else it for value, it in answers.items()}
    assert set(replies) <= set(values)
    for value, candidates in replies.items():
        for music in candidates:
            assert music.title
            assert music.link.provider == provider.name
            assert music.link.url.startswith("https://")
            assert "uo=4" not in music.link.url
            assert music.kind == kind_of(operation)
            link = read_link(music.link.url)
            assert (link.kind, link.id) == (music.kind, music.link.id) or provider.name == "musicbrainz"
            if operation in ID_OPERATIONS:
                assert music.link.id == value
            canonical = read_isrc if music.kind == "track" else canonical_barcode
            assert music.code is None or canonical(music.code) == music.code
            assert music.artwork_url is None or music.artwork_url.startswith("http")
            assert "Music" not in music.genres
    return replies


@pytest.fixture
def provider(row, provider_settings):
    return row.client(provider_settings)


@every_operation
def test_a_full_call_gives_each_value_its_own_music(simulator, provider, operation):
    items = [item_for(operation, index) for index in range(provider.batch_sizes[operation])]
    values = [value_for(provider, operation, item) for item in items]
    replies = checked_fetch(provider, operation, values)
    for item, value in zip(items, values, strict=True):
        assert replies[value][-1].link.id == item.id(provider.name)
        assert item.title in replies[value][-1].title
    assert (
        simulator.calls() == simulator.calls(operation=operation.removesuffix("s").removesuffix("-all")) == 1
    )


@every_operation
def test_unknown_music_is_not_found(provider, operation):
    value = value_for(provider, operation, item_for(operation, -1, BEYOND))
    assert list(checked_fetch(provider, operation, [value])[value]) == []


@every_batch
def test_an_unknown_value_among_known_ones_is_not_found(provider, operation):
    items = [item_for(operation, 0), item_for(operation, -1, BEYOND), item_for(operation, 1)]
    values = [value_for(provider, operation, item) for item in items]
    replies = checked_fetch(provider, operation, values)
    assert [len(replies[value]) for value in values] == [1, 0, 1]


@every_batch
def test_an_unreadable_object_gets_no_answer_and_spoils_no_other(simulator, row, provider, operation):
    items = [item_for(operation, 0), item_for(operation, 40), item_for(operation, -1, BEYOND)]
    good, bad, unknown = values = [value_for(provider, operation, item) for item in items]
    simulator.inject(row.service, "garbled", value=bad)
    replies = checked_fetch(provider, operation, values)
    assert {value: len(found) for value, found in replies.items()} == {good: 1, unknown: 0}


@every_operation
@pytest.mark.parametrize("fault", ["garbled", "nulls"])
def test_nothing_readable_is_never_not_found(simulator, row, provider, operation, fault):
    simulator.inject(row.service, fault)
    for count in {1, min(2, provider.batch_sizes[operation])}:
        values = [value_for(provider, operation, item_for(operation, index)) for index in range(count)]
        try:
            replies = provider.fetch(operation, values, "US")
        except UnavailableError:
            replies = {}
        assert replies == {}


@every_client
def test_a_track_is_described_as_fully_as_the_service_allows(row, provider):
    track = CATALOGUE.track(10)
    step = provider.read(Query("track", provider.name, track.id(provider.name)))[0]
    [music] = checked_fetch(provider, step.operation, [step.value])[step.value]
    truth = {
        "album": track.album.title,
        "code": track.code,
        "duration_ms": pytest.approx(track.duration_ms, abs=1000),
        "explicit": True,
        "release_date": track.album.release_date,
    }
    assert (step.by, music.title, music.artists) == ("source", track.title, track.artists)
    for name in row.states:
        assert getattr(music, name) == truth[name] if name in truth else getattr(music, name)


@every_client
def test_an_album_is_described_by_its_link(provider):
    album = CATALOGUE.album(3)
    step = provider.read(Query("album", provider.name, album.id(provider.name)))[0]
    [music] = checked_fetch(provider, step.operation, [step.value])[step.value]
    assert (music.kind, music.title, music.artists) == ("album", album.title, album.artists)
    assert music.track_count in (10, None)


@cases("row", [row for row in ROWS if not row.client.source_only])
@pytest.mark.parametrize("item", [CATALOGUE.track(41), CATALOGUE.album(0), CATALOGUE.album(2)], ids=str)
def test_the_steps_lead_to_the_music_and_its_code(provider, item):
    steps = list(provider.find(Music(item.kind, item.title, item.artists, code=item.code)))
    found_by = set()
    for step in steps:
        for hit in checked_fetch(provider, step.operation, [step.value])[step.value]:
            if hit.link.id != item.id(provider.name):
                continue
            found_by.add(step.by)
            if detail := provider.detail(step, hit, need_code=True):
                [hit] = provider.fetch(detail.operation, [detail.value], "US")[detail.value]
                assert detail.by == step.by
                assert provider.detail(detail, hit, need_code=True) is None
            assert hit.code == item.code or not provider.states_codes
    assert found_by == {"search"} | {"isrc" if item.kind == "track" else "upc"} & set(provider.batch_sizes)
    assert steps[-1].by == "search"


@every_client
def test_what_is_not_a_track_or_album_link_is_not_read(provider):
    assert not provider.read(Query("short_link", provider.name, "abc", "https://spotify.link/abc"))
    assert not provider.read(Query("isrc", id="QZAAA2600001"))


@cases("row", [row for row in ROWS if row.by_country])
def test_music_is_found_only_where_it_is_sold(simulator, provider):
    track = simulator.use(Catalogue.tidy(regional=1.0)).track(0)
    for step in provider.find(Music(title=track.title, artists=track.artists, code=track.code)):
        assert not provider.fetch(step.operation, [step.value], "US")[step.value]
        assert provider.fetch(step.operation, [step.value], JAPAN)[step.value]


STORES = [row for row in ROWS if row.by_country or row.service == "deezer"]


def records(provider, step, country="US"):
    return checked_fetch(provider, step.operation, [step.value], step.country or country)[step.value]


def links_given(provider, track, country="US"):
    """The ids of the hits that a provider's steps lead to and that play, as an engine would read them."""
    ids = set()
    for step in provider.find(Music(title=track.title, artists=track.artists, code=track.code)):
        for hit in records(provider, step, country):
            detail = provider.detail(step, hit, need_code=False)
            [full] = records(provider, detail, country) if detail else [hit]
            if not full.unplayable and full.title == track.title:
                ids.add(full.link.id)
    return ids


@cases("row", STORES)
def test_a_track_that_plays_nowhere_is_identified_by_its_link_but_never_given(simulator, provider):
    track = simulator.use(Catalogue.tidy(unplayable=1.0)).track(0)
    [music] = records(provider, provider.read(read_link(track.url(provider.name)))[0])
    assert (music.title, music.unplayable) == (track.title, True)
    assert links_given(provider, track) == set()


@cases("row", STORES)
def test_a_copy_that_plays_is_given_in_place_of_one_that_does_not(simulator, provider):
    track = simulator.use(Catalogue.tidy(unplayable=1.0, on_single=1.0)).track(0)
    assert links_given(provider, track) == {track.other("single").id(provider.name)}


@cases("row", STORES)
def test_a_track_is_given_only_in_the_countries_where_it_plays(simulator, provider):
    track = simulator.use(Catalogue.tidy(regional=1.0)).track(0)
    assert links_given(provider, track) == set()
    assert links_given(provider, track, JAPAN) == {track.id(provider.name)}


@cases("row", [row for row in ROWS if row.by_country])
def test_a_country_with_no_store_is_an_answer_and_a_link_is_still_identified(provider):
    for operation in set(provider.batch_sizes) - {"artist-id"}:
        value = value_for(provider, operation, item_for(operation, 0))
        no_store = Missing(f"{provider.label} has no store in RU")
        assert provider.fetch(operation, [value], "RU") == {value: no_store}
    track = CATALOGUE.track(0)
    steps = provider.read(read_link(track.url(provider.name)))
    assert [music.title for step in steps for music in records(provider, step, "RU")] == [track.title]


@cases(
    ("row", "fault", "error"),
    [
        (row, fault, error)
        for row in (*ROWS, LISTENBRAINZ)
        for fault, error in {
            **dict.fromkeys(BROKEN, UnavailableError),
            "throttle": ThrottledError,
            **row.faults,
        }.items()
    ],
)
def test_a_fault_is_an_error_of_its_kind_on_every_operation(simulator, row, provider, fault, error):
    simulator.inject(row.service, fault)
    for operation in provider.batch_sizes:
        with pytest.raises(error) as raised:
            provider.titles(operation, [value_for(provider, operation, item_for(operation, 0))], "US")
        assert "simulated" not in str(raised.value)
        assert getattr(raised.value, "seconds", 1) > 0


@cases(("row", "file", "operation", "expected"), [(row, *case) for row in ROWS for case in row.recorded])
def test_a_recorded_reply_is_read(replay, row, file, operation, expected):
    body = recorded(row.service, file)
    if (row.service, file) == ("tidal", "track"):
        # Recorded from the single-track route; the filter route that we call lists the same resource.
        document = json.loads(body)
        body = {**document, "data": [document["data"]]}
    replies = checked_fetch(replay.serving(row.client, body), operation, list(expected))
    for value, fields in expected.items():
        if fields is None:
            assert list(replies[value]) == []
        else:
            assert replies[value][0].artists
            assert {name: getattr(replies[value][0], name) for name in fields} == fields


def check_recording(replay, folder):
    """Serve each reply that `doctor --record` saved to its client again. Returns how many there are."""
    clients = {row.client.__name__: row.client for row in (*ROWS, LISTENBRAINZ)}
    calls = [json.loads(line) for line in (folder / INDEX).read_text().splitlines()]
    for call in calls:
        body = (folder / call["file"]).read_bytes()
        provider = replay.serving(clients[call["client"]], body, call["status"])
        question = call["operation"], call["values"], call["country"]
        with suppress(BatchRefusedError):  # the single call follows it
            is_music = call["operation"] != "artist-id" and provider.name != "listenbrainz"
            replies = checked_fetch(provider, *question) if is_music else provider.titles(*question)
            assert set(replies) == set(call["values"])
    return len(calls)


@pytest.mark.parametrize("index", sorted(Path(__file__).parent.glob(f"recordings/*/{INDEX}")), ids=str)
def test_a_recording_by_doctor_is_read(replay, index):
    assert check_recording(replay, index.parent)
