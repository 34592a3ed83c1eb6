"""With no keys: previews in, bridges out, and what a person may type. Also YouTube's search."""

from dataclasses import replace

import pytest

from bridgebeats import lookups
from bridgebeats.lookups.models import Saga
from bridgebeats.lookups.store import work_for
from bridgebeats.music.inputs import identify_typed
from bridgebeats.runtime import providers
from bridgebeats.simulator.catalogue import Catalogue
from tests.lookups.truth import ids, name_of, row_of, truth

OUT = ("applemusic", "deezer", "spotify")


@pytest.fixture
def keyless(idle_engine):
    idle_engine.enable(keyless=True)
    return idle_engine.start()


def song(engine, **shares):
    """Unless the shares say otherwise, MusicBrainz has no links for it."""
    return engine.simulator.use(Catalogue.tidy(**{"musicbrainz_links": 0.0} | shares)).track(1)


def finished(engine, text, **options):
    return engine.finish(engine.begin(text, **options))[0]


def typed(engine, text):
    [answer] = lookups.start([replace(engine.ask(text), query=identify_typed(text))])
    return engine.finish([answer.saga_id])[0] if answer.saga_id else answer.result


@pytest.mark.parametrize("source", ["spotify", "tidal", "soundcloud", "deezer", "musicbrainz"])
def test_a_link_leads_to_the_stores_with_no_search_of_itunes_and_past_a_namesake(keyless, source):
    track = song(keyless, namesake_first=1.0, rerecorded=1.0 if source in ("spotify", "deezer") else 0.0)

    result = finished(keyless, track.url(source))

    assert (result["status"], result["isrc"]) == ("complete", track.code)
    assert truth(track, [*OUT, source]).items() <= ids(result).items()
    assert (keyless.simulator.calls("itunes"), keyless.simulator.calls("itunes", "track-search")) == (1, 0)


def test_an_album_is_read_from_its_preview(keyless):
    album = song(keyless).album

    for source in ("spotify", "tidal"):
        result = finished(keyless, album.url(source), to="applemusic,deezer")
        assert ids(result) == truth(album, ["applemusic", "deezer", source])


def test_a_candidate_reaches_the_explicit_song_that_itunes_hides_but_twins_on_spotify_give_no_link(keyless):
    track = song(keyless, clean_twin=1.0, clean_in_search=1.0, namesake_first=1.0)

    result = finished(keyless, track.url("deezer"), to=OUT)

    assert ids(result) == truth(track, ["applemusic", "deezer"])
    assert "cannot be told apart" in result["providers"]["spotify"]["reason"]
    assert "spotify" in result["search_urls"]


def test_a_candidate_that_does_not_play_is_no_link_even_if_musicbrainz_has_it(keyless):
    track = song(keyless, unplayable={"spotify": 1.0}, musicbrainz_links=1.0)

    result = finished(keyless, track.url("deezer"))

    assert result["providers"]["spotify"]["reason"] == "it does not play in US"
    assert "spotify" not in result["links"]


@pytest.mark.parametrize("lane", ["interactive", "background"])
@pytest.mark.parametrize("fault", [None, "server_error", "throttle", "forbidden"])
def test_without_listenbrainz_itunes_is_searched_and_musicbrainz_gives_spotify(keyless, fault, lane):
    track = song(keyless, listenbrainz_knows=1.0 if fault else 0.0, musicbrainz_links=1.0)
    if fault:
        keyless.simulator.inject("listenbrainz", fault, retry_after=3600 if fault == "throttle" else None)

    result = finished(keyless, track.url("deezer"), to=OUT, lane=lane)

    assert (result["status"], ids(result)) == ("complete", truth(track, OUT))
    assert result["links"]["spotify"]["matched_by"] == "musicbrainz"


@pytest.mark.parametrize("fault", ["shell", "blocked"])
def test_a_blocked_preview_is_never_not_found_and_musicbrainz_stands_in(keyless, fault):
    catalogue = keyless.simulator.use(Catalogue.tidy(musicbrainz_links=0.5))
    linked = catalogue.first(where=lambda it: it.is_linked)
    unlinked = catalogue.first(where=lambda it: not it.is_linked)
    keyless.simulator.inject("spotify_pages", fault)

    stood_in, waiting = (keyless.look_up(it.url("spotify"), to="deezer") for it in (linked, unlinked))
    unread = keyless.look_up(unlinked.url("deezer"), to="spotify")

    assert ids(stood_in) == truth(linked, ["spotify", "deezer"])
    assert (waiting["status"], waiting["providers"]["spotify"]["state"]) == ("pending", "rate_limited")
    assert (unread["status"], list(unread["links"])) == ("partial", ["deezer"])


def test_feeds_read_no_preview_and_still_reach_spotify_through_musicbrainz(idle_engine, monkeypatch):
    monkeypatch.setenv("BRIDGEBEATS_BASE_URL", "https://music.example.org")
    idle_engine.enable(keyless=True)
    idle_engine.tune(bulk_linger_seconds=0.01, follow_up_linger_seconds=0.01, bulk_gate_size=0)
    engine, track = idle_engine.start(), song(idle_engine, musicbrainz_links=1.0)

    result = finished(engine, track.url("tidal"), to="deezer,musicbrainz", lane="background", discovered=True)

    assert truth(track, ["deezer", "spotify", "tidal"]).items() <= ids(result).items()
    assert {call.provider for call in engine.simulator.log()} == {"deezer", "musicbrainz"}


def test_an_exported_row_needs_no_page_and_no_slow_bridge(keyless):
    track = song(keyless)
    to = lookups.read_providers(None, for_job=True)

    result = finished(keyless, track.url("spotify"), to=to, lane="background", hint=row_of(track))

    assert (to, ids(result)) == (OUT, truth(track, OUT))
    assert {call.provider for call in keyless.simulator.log()} == {"deezer", "listenbrainz", "itunes"}


def test_a_shops_link_is_read_through_musicbrainz(keyless):
    track = song(keyless, musicbrainz_links=1.0)

    known = finished(keyless, f"https://{track.bandcamp_id}?from=search")
    unknown = finished(keyless, "https://open.qobuz.com/track/12")

    assert truth(track, OUT).items() <= ids(known).items()
    assert (unknown["status"], unknown["reason"]) == (
        "not_found",
        "MusicBrainz does not know this Qobuz link",
    )


def test_a_person_may_type_an_album_bare_words_or_a_share_page(keyless):
    track = song(keyless)

    album = typed(keyless, name_of(track.album))
    words = typed(keyless, f"{track.title} {track.artists[0]}".lower())
    page = typed(keyless, f"https://music.example.org{words['page_url']}")

    assert (album["kind"], album["upc"]) == ("album", track.album.code)
    assert (words["isrc"], page["page_url"]) == (track.code, words["page_url"])
    assert typed(keyless, f"{track.title} by nobody at all")["status"] == "not_found"
    assert typed(keyless, "https://music.example.org/m/000000000000")["status"] == "unsupported"
    assert finished(keyless, name_of(track.album))["status"] == "not_found"  # as a file's row


def test_youtube_is_searched_for_people_until_the_days_searches_are_spent(idle_engine):
    idle_engine.enable("deezer", "youtube")
    engine = idle_engine.start()
    catalogue = engine.simulator.use(Catalogue.tidy(live_album=1.0, shuffled=1.0))
    engine.simulator.limit("youtube search", calls=2, seconds=86_400)
    labels_upload, artists_video, late = map(catalogue.track, (1, 3, 5))

    for track in (labels_upload, artists_video):
        assert ids(finished(engine, track.url("deezer"))) == truth(track, ["deezer", "youtube"])
    result = finished(engine, late.url("deezer"))

    assert (result["providers"]["youtube"]["state"], "youtube" in result["search_urls"]) == ("failed", True)
    assert finished(engine, late.url("youtube"))["isrc"] == late.code
    assert lookups.read_providers(None, for_job=True) == ("deezer",)
    with pytest.raises(lookups.BadRequestError, match="too few searches"):
        lookups.read_providers("youtube", for_job=True)


@pytest.mark.parametrize("source", ["spotify", "tidal", "applemusic"])
@pytest.mark.parametrize("index", [1, 7])  # rounding leaves the lengths of the first only 1 s apart
def test_with_no_code_to_go_by_a_song_recorded_again_is_not_given_for_the_original(keyless, source, index):
    others = {"spotify", "tidal", "applemusic", "deezer", "musicbrainz"} - {source}
    catalogue = keyless.simulator.use(Catalogue.tidy(rerecorded=1.0, newer_only=dict.fromkeys(others, 1.0)))
    track = catalogue.track(index)

    assert ids(finished(keyless, track.url(source))) == truth(track, [source])


def test_a_clean_edition_is_not_given_where_another_service_shows_that_there_is_one(keyless):
    catalogue = keyless.simulator.use(Catalogue())
    only_clean_on_spotify, only_clean_in_musicbrainz = map(catalogue.track, (1628, 1075))

    result = finished(keyless, only_clean_on_spotify.url("applemusic"), to=OUT)
    assert ids(result) == truth(only_clean_on_spotify, ["applemusic", "deezer"])
    assert "cannot be told apart" in result["providers"]["spotify"]["reason"]

    result = finished(keyless, only_clean_in_musicbrainz.url("spotify"))
    assert (result["explicit"], ids(result)) == (True, truth(only_clean_in_musicbrainz, OUT))


def test_a_copy_that_does_not_play_hides_none_that_does(keyless):
    track = song(keyless, on_single=1.0, unplayable={"deezer": 1.0})

    result = finished(keyless, track.url("applemusic"), to="deezer")

    assert ids(result)["deezer"] == track.other("single").id("deezer")


def test_a_code_that_names_only_a_copy_that_does_not_play_leads_to_a_search(engine):
    track = engine.simulator.use(Catalogue.tidy(on_single=1.0, unplayable={"deezer": 1.0})).track(1)

    assert ids(finished(engine, track.code, to="deezer")) == {"deezer": track.other("single").id("deezer")}


def test_a_later_link_stands_in_line_before_an_earlier_lookups_search(idle_engine):
    idle_engine.enable("applemusic", keyless=True)
    track = song(idle_engine)

    sagas = [
        Saga.objects.get(id=idle_engine.begin(text)[0]) for text in (name_of(track), track.url("applemusic"))
    ]

    search, read = (work_for(saga, "applemusic", saga.callers[0]) for saga in sagas)
    assert (search.operation, read.began < search.began) == ("track-search", True)


def test_a_bots_searches_stand_in_no_line_with_its_links_and_its_chats_still_take_turns(idle_engine):
    idle_engine.enable("applemusic", keyless=True)
    track, chat = song(idle_engine), lookups.Caller("bot", "chat")

    search, read = (
        work_for(Saga.objects.get(id=idle_engine.begin(text)[0]), "applemusic", chat).caller
        for text in (name_of(track), track.url("applemusic"))
    )

    assert (read, search.part) == (chat, chat.part)
    assert search.name != chat.name


def test_a_pasted_link_and_another_lookups_candidates_share_one_call_to_itunes(idle_engine):
    idle_engine.enable("applemusic", keyless=True)
    track, other = map(idle_engine.simulator.use(Catalogue.tidy(on_single=1.0)).track, (1, 2))
    itunes = providers.music_services()["applemusic"]
    copies = [copy.id("applemusic") for copy in other.copies]

    read = itunes.read(identify_typed(track.url("applemusic")))[0]
    [check] = itunes.read_candidates("track", copies)
    found = itunes.fetch(read.operation, [read.value, check.value], "US")

    assert (check.operation, idle_engine.simulator.calls("itunes")) == (read.operation, 1)
    assert [[one.link.id for one in found[step.value]] for step in (read, check)] == [[read.value], copies]
