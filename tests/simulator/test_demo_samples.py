import csv
import json
import re
import shlex
from pathlib import Path

from bridgebeats.simulator.bluesky_records import Chatter
from bridgebeats.simulator.catalogue import Catalogue
from bridgebeats.simulator.music import QUIRKS, STORES


def test_the_demo_prints_easy_links_and_writes_a_playlist_of_hard_songs(bare_service):
    catalogue, printed = Catalogue(), bare_service.run("samples", "--demo").stdout
    *links, playlist = re.findall(r"https://\S+", printed)
    assert f"--playlist {playlist}" in printed
    assert len(links) == 4
    for music in map(catalogue.identify, links):
        assert all(music.plays_on(store) for store in STORES)

    [path] = shlex.split(re.search(r"--file (.+)", printed)[1])
    rows = csv.DictReader(Path(path).read_text(encoding="utf-8").splitlines())
    assert {quirk for row in rows for quirk in catalogue.identify(row["Track URL"]).quirks} == set(QUIRKS)


def test_invented_posts_share_other_editions_too():
    catalogue = Catalogue()
    chatter = Chatter(catalogue, music=1.0)
    links = re.findall(r'"uri": "(https://[^"]+)"', json.dumps([chatter.next() for _ in range(1000)]))
    assert {"main", "single", "japanese", "live_album"} <= {
        catalogue.identify(link).edition for link in links
    }
