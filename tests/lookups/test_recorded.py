"""The `lookup` command on the real services' recorded replies for "Die With A Smile"."""

import json
from http.server import ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qs, urlsplit

import pytest

from bridgebeats.simulator.credentials import environment
from tests.lookups.truth import ids
from tests.providers.clients import recorded
from tests.providers.conftest import Replay

ISRC, BARCODE = "USUM72409273", "602475093060"
IDS = {
    "track": {"spotify": "2plbrEY59IikOBgBGLjaoe", "tidal": "381265362", "deezer": "2947516331"},
    "album": {"spotify": "10FLjwfpbxLmW8c25Xyc2N", "tidal": "381265361", "deezer": "629506181"},
}
SITES = {"spotify": "open.spotify.com", "tidal": "tidal.com", "deezer": "www.deezer.com"}
SUBJECTS = ("q", "filter[id]", "filter[isrc]", "filter[barcodeId]")


def replies():
    """By path and the value asked about. No recorded track or album is changed."""
    track, album = IDS["track"], IDS["album"]
    [spotify_track] = json.loads(recorded("spotify", "tracks_batch_die_with_a_smile"))["tracks"]
    tidal_album = recorded("tidal", "albums_filter_id_die_with_a_smile")
    deezer_track = recorded("deezer", "track_die_with_a_smile.redacted")
    deezer_album = recorded("deezer", "album_die_with_a_smile.redacted")
    as_recorded = {
        (f"/spotify/v1/albums/{album['spotify']}", ""): recorded("spotify", "album_die_with_a_smile"),
        ("/spotify/v1/search", f"upc:00{BARCODE}"): recorded("spotify", "search_upc_14_digits_hit"),
        ("/tidal/v2/albums", album["tidal"]): tidal_album,
        (f"/deezer/track/{track['deezer']}", ""): deezer_track,
        (f"/deezer/album/{album['deezer']}", ""): deezer_album,
    }
    # These calls were never recorded. Each has a recorded object in a synthetic envelope, or in none.
    included = json.loads(tidal_album)["included"]
    tidal_track = json.dumps(
        {
            "data": [one for one in included if one["type"] == "tracks"],
            "included": [one for one in included if one["type"] == "artists"],
        }
    ).encode()
    return as_recorded | {
        (f"/spotify/v1/tracks/{track['spotify']}", ""): json.dumps(spotify_track).encode(),
        ("/spotify/v1/search", f"isrc:{ISRC}"): json.dumps({"tracks": {"items": [spotify_track]}}).encode(),
        ("/tidal/v2/tracks", track["tidal"]): tidal_track,
        ("/tidal/v2/tracks", ISRC): tidal_track,
        ("/tidal/v2/albums", f"0{BARCODE}"): tidal_album,
        (f"/deezer/track/isrc:{ISRC}", ""): deezer_track,
        (f"/deezer/album/upc:{BARCODE}", ""): deezer_album,
    }


class RecordedServices(Replay):
    def do_GET(self):
        address = urlsplit(self.path.replace("%3A", ":"))
        query = parse_qs(address.query)
        call = address.path, "".join(value for name in SUBJECTS for value in query.get(name, ()))
        if call not in self.server.replies:
            self.server.unexpected.append(self.path)
        self.answer(200 if call in self.server.replies else 400, self.server.replies.get(call, b"{}"), {})


@pytest.fixture
def services():
    with ThreadingHTTPServer(("127.0.0.1", 0), RecordedServices) as server:
        server.replies, server.unexpected = replies(), []
        Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


def test_each_services_link_leads_to_the_others(services, bare_service):
    bare_service.environment |= environment(f"http://127.0.0.1:{services.server_port}")
    bare_service.environment |= {f"{name.upper()}_REQUESTS_PER_SECOND": "100" for name in SITES}
    asked = [(kind, source) for kind in IDS for source in SITES]
    links = [f"https://{SITES[source]}/{kind}/{IDS[kind][source]}" for kind, source in asked]

    run = bare_service.run("lookup", "--json", *links, BRIDGEBEATS_PROVIDERS=",".join(SITES))

    assert (services.unexpected, run.returncode, run.stderr) == ([], 0, "")
    for (kind, source), result in zip(asked, map(json.loads, run.stdout.splitlines()), strict=True):
        code = "isrc" if kind == "track" else "upc"
        assert (result["status"], ids(result)) == ("complete", IDS[kind])
        assert (result["title"], result["artists"]) == ("Die With A Smile", ["Lady Gaga", "Bruno Mars"])
        assert result[code] == (ISRC if kind == "track" else BARCODE)
        assert {name: link["matched_by"] for name, link in result["links"].items()} == {
            name: "source" if name == source else code for name in SITES
        }
