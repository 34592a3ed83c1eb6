"""What SQLite's one writer hides: PostgreSQL runs transactions side by side."""

from benchmarks.faults.evidence import count
from tests.lookups.truth import truth
from tests.scale.helpers import Api

SOURCES = ("spotify", "tidal")


def test_a_recording_that_two_services_identify_at_once_has_one_page(hosted, simulator):
    tracks = list(map(simulator.catalogue.track, range(4)))
    for name in ("web", "worker"):
        hosted.start(name)
    api = Api(hosted.port, hosted.client().headers)
    for track in tracks:
        for source in SOURCES:
            simulator.stall(source)
        lookups = [api.start(track, source) for source in SOURCES]
        simulator.wait_for_stalled(len(SOURCES))
        simulator.release()
        assert list(map(api.links_of, lookups)) == [truth(track)] * len(SOURCES)

    assert count(hosted.environment["DATABASE_URL"], "lookups_page") == len(tracks)
