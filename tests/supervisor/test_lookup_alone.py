"""`lookup` with no service running."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

SERVICES = {"spotify", "applemusic", "tidal", "deezer"}


@pytest.mark.parametrize("redis_installed", [True, False])
def test_two_lookups_at_once_both_answer_and_leave_nothing_running(service, simulator, redis_installed):
    if not redis_installed:
        service.environment["PATH"] = str(service.root)
    tracks = [simulator.catalogue.track(number) for number in (1, 2)]
    simulator.latency(0.2)
    with ThreadPoolExecutor() as threads:
        results = list(
            threads.map(lambda track: service.run("lookup", "--json", track.url("deezer")), tracks)
        )
    for track, result in zip(tracks, results, strict=True):
        assert result.returncode == 0, result.stderr
        assert json.loads(result.stdout)["links"].keys() >= SERVICES
        assert json.loads(result.stdout)["isrc"] == track.code
    assert not service.folder.is_running("redis")
