from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridgebeats.radio.prober import pacing


def test_stations_are_spread_evenly_over_the_interval():
    per_second = Counter(int(pacing.next_due(1e9, pacing.phase_of(id), 60) % 60) for id in range(500, 6500))
    assert len(per_second) == 60
    assert 97 <= min(per_second.values()) <= max(per_second.values()) <= 103


@given(st.floats(1e9, 2e9), st.integers(1, 10**7), st.floats(0.1, 3600), st.floats(-0.001, 0.5))
def test_turns_are_one_interval_apart_however_long_the_probe_took(now, id, interval, share_taken):
    due = pacing.next_due(now, pacing.phase_of(id), interval)
    ended = due + max(-0.001, share_taken * interval)
    assert pacing.next_due(ended, pacing.phase_of(id), interval) - due == pytest.approx(interval, abs=0.001)


def test_a_few_new_stations_start_at_once_and_many_are_spread_out():
    def last_start(count):
        return max(pacing.first_due(0, pacing.phase_of(id), 60, count) for id in range(count))

    assert last_start(24) < 2.1
    assert 59 < last_start(10_000) < 60.1


def test_back_off_starts_at_the_third_failure_and_doubles_to_its_limit():
    turns = [pacing.back_off_turns(failures, pacing.ProbeLimits()) for failures in (0, 2, 3, 4, 5, 7, 10**6)]
    assert turns == [1, 1, 2, 4, 8, 30, 30]
    assert pacing.back_off_turns(9, pacing.ProbeLimits(longest_back_off=0)) == 1


def test_a_writer_that_is_away_for_a_minute_slows_nothing_but_a_long_backlog_does():
    assert [pacing.slowdown_turns(backlog, 10_000) for backlog in (20_000, 30_000, 10**6)] == [1, 2, 10]
