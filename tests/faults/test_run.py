"""The short fault run, and proof that its checker can fail."""

from dataclasses import replace

import pytest

from benchmarks.faults import stack
from benchmarks.faults.run import run
from benchmarks.faults.scale import QUICK
from tests.fixtures.isolation import ON_POSTGRES

pytestmark = pytest.mark.timeout(300)


def test_every_guarantee_holds_through_each_kind_of_fault():
    report = run(QUICK, seed=1, postgres=ON_POSTGRES)

    assert report.held, report


def test_the_checker_notices_a_service_that_breaks_the_rate_limits(monkeypatch):
    monkeypatch.setitem(stack.SETTINGS, "MUSICBRAINZ_REQUESTS_PER_SECOND", "1000")
    monkeypatch.setitem(stack.PACES, "musicbrainz", 0.2)
    monkeypatch.setattr("benchmarks.faults.run.plan", lambda *_, **__: [])

    report = run(
        replace(QUICK, seconds=1, calls=10, jobs=1, rows_per_job=10, shared_links=10), 1, postgres=False
    )

    assert [name for name, breaches in report.breaches.items() if breaches] == ["no rate limit is broken"]
