"""What a result tells a person who wants to check it."""

from bridgebeats.simulator.catalogue import Catalogue


def test_each_link_has_the_code_that_its_own_service_states(engine):
    track = engine.simulator.use(Catalogue.tidy(refiled={"tidal": 1})).track(1)
    links = engine.look_up(track.url("spotify"))["links"]
    assert len({link["code"] for link in links.values()}) > 1
    assert {name: link["code"] for name, link in links.items()} == {
        name: track.code_on(name) for name in links
    }


def test_a_miss_names_the_nearest_candidate(engine):
    track = engine.simulator.catalogue.track(1)
    result = engine.look_up(f"{track.artists[0]} - {track.title} (Acoustic)", to="tidal")
    live = track.other("live")
    tidal = result["providers"]["tidal"]
    assert (tidal["state"], result["links"]) == ("not_found", {})
    assert tidal["near"] == {
        "title": live.title,
        "artists": list(track.artists),
        "url": live.url("tidal"),
        "reason": tidal["reason"],
    }
