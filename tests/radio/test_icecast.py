import asyncio

import pytest

from bridgebeats.radio.streams import status_formats
from bridgebeats.radio.streams.addresses import Address
from bridgebeats.radio.streams.http import Connector, ProbeConnection
from bridgebeats.radio.streams.results import StreamInfo
from bridgebeats.radio.titles.types import Tag
from tests.radio.scripted import LOOPBACK, probe, song


@pytest.mark.parametrize("kind", ["mp3", "ogg"])
def test_a_new_title_is_reported_while_the_old_one_is_still_in_the_burst(icecast, kind):
    source = getattr(icecast, kind)("Édith Piaf", "L'Accordéoniste; live")
    result = probe(source.url)
    assert song(result) == ("Édith Piaf", "L'Accordéoniste; live")
    assert result.info == StreamInfo(b"Lantern FM", b"Jazz", 128)

    source.set_title("Кино", "Кукушка")
    source.play(seconds=2)
    assert song(probe(source.url, linger=2)) == ("Кино", "Кукушка")


def test_the_status_page_lists_each_mount(icecast, wait_until):
    streams = [Address.parse(icecast.mp3("Blur", title).url) for title in ("Parklife", "Song 2")]

    async def listed():
        connection = ProbeConnection(Connector(LOOPBACK))
        mounts = await status_formats.fetch(
            connection, streams[0].server, *status_formats.likely_formats(b"Icecast 2.4.4")
        )
        connection.close()
        return [status_formats.find_mount(mounts, stream) for stream in streams]

    assert wait_until(lambda: asyncio.run(listed()) == [Tag("Blur - Parklife"), Tag("Blur - Song 2")])


def test_a_mount_with_no_source_is_offline(icecast):
    assert probe(f"{icecast.url}/nothing").status == "offline"
