from dataclasses import asdict
from typing import Any

from actors.schedule import SCHEDULE
from bridgebeats.management.base import BaseCommand, Unfinished
from bridgebeats.management.status_report import describe_status
from bridgebeats.monitoring.health import findings_of, health_of
from bridgebeats.monitoring.status import collect_status


class Command(BaseCommand):
    help = "Tell whether the service is healthy, and if not, why."
    offers_json = True

    def handle(self, *, json: bool, **options: Any) -> None:
        status = collect_status(SCHEDULE)
        findings = findings_of(status)
        health = health_of(findings)
        if json:
            processes = [asdict(beat) | {"alive": beat.alive} for beat in status.processes]
            self.write_json(
                {"health": health, "findings": findings, **asdict(status), "processes": processes}
            )
        else:
            self.stdout.write(describe_status(status, findings))
        if health == "down":
            raise Unfinished("The service is down. If it has not been started, run `up`.")
