from typing import Any

from django.conf import settings

from bridgebeats.management.base import BaseCommand, UsageError
from bridgebeats.supervisor import ports
from bridgebeats.supervisor.demo import SIMULATOR_URL
from bridgebeats.supervisor.local_servers import local_servers


class Command(BaseCommand):
    help = "Add the demo's sample data, and print links to try. `up --demo` does this."

    def handle(self, *, demo: bool, **options: Any) -> None:
        if not demo:
            raise UsageError("Samples are for the demo only. Add --demo.")
        from bridgebeats.management.demo_samples import SAMPLES
        from bridgebeats.simulator.client import SimulatorClient

        simulator = SimulatorClient(settings.ENVIRONMENT[SIMULATOR_URL])
        with local_servers(settings.ENVIRONMENT):
            for sample in SAMPLES:
                for line in sample(simulator, f"http://{ports.LOOPBACK}:{settings.PORT}"):
                    self.stdout.write(line)
                self.stdout.flush()
