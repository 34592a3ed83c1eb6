"""Every version opens what earlier ones stored. `scripts/write-snapshot` adds a version's snapshot."""

import json
from datetime import UTC, datetime

import pytest
from django.contrib.auth.hashers import check_password

from bridgebeats.radio.models import play_id
from tests.fixtures.service import ADMIN_PASSWORD
from tests.stored.reading import VARIABLES, Reader
from tests.stored.snapshot import SAVED_AT, SNAPSHOTS, Snapshot, moved

PRINT_SETTING_AND_PASSWORD = """
from django.contrib.auth.models import User
from bridgebeats.runtime import tunables
print(tunables.every()[{!r}].value, User.objects.get(username="admin").password)
"""


@pytest.mark.parametrize("folder", SNAPSHOTS, ids=lambda folder: folder.name)
def test_what_was_stored_is_read_back_and_what_was_pending_finishes(folder, service_on_either):
    service, snapshot = service_on_either, Snapshot(folder)
    facts, reader = snapshot.facts, Reader(service, snapshot.facts)
    service.environment.update(VARIABLES)
    client = snapshot.open_in(service)
    epoch = client.get("queue:epoch")
    processes = [service.start("web")]
    reader.check_replies()

    processes += map(service.start, ("worker", "scheduler", "firehose"))
    name, value = facts["setting"]
    printed = service.run("shell", "-v0", "-c", PRINT_SETTING_AND_PASSWORD.format(name)).stdout.split()
    assert printed[0] == str(value)
    assert check_password(ADMIN_PASSWORD, printed[1])
    reader.check_lookups_finish()
    reader.check_job_finishes()
    assert client.get("queue:epoch") == epoch, "the stored queue did the work"

    station = facts["station"]
    plays = reader.wait_for(f"radios/{station['id']}/history", lambda page: page["items"])["items"]
    assert [play["title"] for play in plays] == station["titles"]
    reader.wait_for("trending", lambda chart: facts["shared"] in [entry["title"] for entry in chart["items"]])

    letters = map(json.loads, service.run("dlq", "list", "--json").stdout.splitlines())
    assert sorted(letter["saga_id"] for letter in letters) == sorted(facts["dead"])
    assert service.run("dlq", "replay").returncode == 0
    reader.check_lookups_finish("dead")
    assert not any("Traceback" in process.output for process in processes)


def test_every_form_of_time_moves_and_nothing_else_does():
    def text(at):
        ms = int(at.timestamp()) * 1000
        times = f"{at:%F %T}.5 {at:%FT%T}Z '{at:%F}' {ms // 1000}.25 {ms}-0 {ms * 1000} {play_id(ms, 7)}"
        return f"{times} 1999-12-31 1000000002 /track/{int(SAVED_AT.timestamp())}"

    later = datetime(2041, 3, 1, 0, 0, 9, tzinfo=UTC)
    assert moved(text(SAVED_AT), SAVED_AT, later) == text(later)
