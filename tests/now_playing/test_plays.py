import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridgebeats.radio.models import EPOCH, NowPlaying
from bridgebeats.radio.plays import PlayTracker, Timing
from tests.now_playing.probes import probe


def outcome(*batches):
    """The titles played and the last state. Each batch is pairs of a second and what was heard."""
    state, plays = NowPlaying(station_id=1, changed_at=EPOCH, probed_at=EPOCH), {}
    for batch in batches:
        tracker = PlayTracker(Timing(title_expiry=3600))
        for second, heard in batch:
            tracker.apply(state, probe(1, heard, second))
        plays = {id: play for id, play in (plays | tracker.plays).items() if id not in tracker.withdrawn}
    return [plays[id].title for id in sorted(plays)], str(state), state.changed_at


@pytest.mark.parametrize(
    ("story", "plays", "now"),
    [
        pytest.param("0 A, 60 A, 120 B", "A B", "Blur - B", id="a change"),
        pytest.param("0 A, 60 a", "A", "Blur - A", id="another letter case"),
        pytest.param("0 A, 200 B, 100 A", "A B", "Blur - B", id="a late probe"),
        pytest.param("0 A, 200 B, 0 A, 200 B", "A B", "Blur - B", id="repeated probes"),
        pytest.param("0 A, 60 ad", "A", "Advert", id="an advert"),
        pytest.param("0 A, 60 ad, 120 ad, 300 A", "A", "Blur - A", id="an advert in mid-song"),
        pytest.param("0 A, 60 offline, 120 blank, 180 A", "A", "Blur - A", id="a dropout in mid-song"),
        pytest.param("0 A, 60 preroll", "A", "Blur - A", id="a pre-roll"),
        pytest.param("0 A, 60 B, 120 A", "A", "Blur - A", id="a stray title"),
        pytest.param("0 A, 60 B, 62 A, 64 B, 66 A, 68 B", "A B", "Blur - B", id="a ragged change"),
        pytest.param("0 A, 60 B, 62 A, 200 C", "A C", "Blur - C", id="a stray title, then a change"),
        pytest.param("0 A, 200 B, 400 A", "A B A", "Blur - A", id="a song played again"),
        pytest.param("0 A, 3000 A, 3700 A", "A", "The title has stopped changing", id="a frozen title"),
        pytest.param("0 A, 3700 preroll", "A", "The title has stopped changing", id="only pre-rolls"),
        pytest.param(
            "0 A, 3000 A, 4000 A, 4060 offline, 20000 A",
            "A",
            "The title has stopped changing",
            id="still frozen after an outage",
        ),
        pytest.param("0 A, 3000 A, 4000 A, 4060 B", "A B", "Blur - B", id="a thaw"),
        pytest.param("0 A, 200 talk, 3000 talk, 4000 A", "A A", "Blur - A", id="again after a programme"),
        pytest.param(
            "0 A, 200 talk, 1500 offline, 1600 A", "A A", "Blur - A", id="a programme and a dropout"
        ),
        pytest.param(
            "0 A, 3500 A, 3560 talk, 3800 A", "A", "The title has stopped changing", id="frozen, with news"
        ),
    ],
)
def test_only_true_plays_are_counted(story, plays, now):
    probes = [(int(second), heard) for second, heard in map(str.split, story.split(", "))]
    assert outcome(probes)[:2] == (plays.split(), now)


@given(
    st.lists(st.tuples(st.integers(1, 2000), st.sampled_from(["A", "B", "C", "ad", "offline", "preroll"]))),
    st.data(),
)
def test_neither_batching_nor_redelivery_changes_the_outcome(steps, data):
    probes = [(sum(gap for gap, _ in steps[: n + 1]), heard) for n, (_, heard) in enumerate(steps)]
    with_repeats = [probes[data.draw(st.integers(0, n)) : n + 1] for n in range(len(probes))]
    assert outcome(*with_repeats) == outcome(probes)
