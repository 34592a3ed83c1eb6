"""How many random histories of lookups change a later answer or a share page (G13 and G14)."""

import os
from argparse import ArgumentParser

import django
import pytest
from django.conf import settings

from bridgebeats.simulator.runner import Simulator
from tests.fixtures import isolation
from tests.fixtures.redis_server import RedisServer

EXAMPLES = 5


def main(count: int, first: int, quick: bool) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
    django.setup()
    from bridgebeats.management.base import migrate_if_needed
    from tests.fixtures.engine import LOOPBACK, Engine
    from tests.lookups.histories import CATALOGUE, differences

    seeds, differing = range(first, first + (200 if quick else count)), 0
    with (
        RedisServer(isolation.REDIS_DIR),
        Simulator(CATALOGUE) as simulator,
        pytest.MonkeyPatch.context() as patch,
    ):
        migrate_if_needed()
        settings.ALLOWED_NETWORKS = LOOPBACK  # the simulator serves the short links
        engine = Engine(simulator, patch)
        for keyless in (False, True):
            engine.enable(keyless=keyless)
            found = [(seed, changes) for seed in seeds if (changes := differences(seed))]
            keys = "With no keys" if keyless else "With keys"
            print(f"{keys}: {len(found):,} of {len(seeds):,} histories differ (target: none)", flush=True)
            for seed, changes in found[:EXAMPLES]:
                print(f"  seed {seed}: {changes[0]}", flush=True)
            differing += len(found)
    if differing:
        raise SystemExit(1)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("count", nargs="?", type=int, default=10_000, help="(default: %(default)s)")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--quick", action="store_true")
    main(**vars(parser.parse_args()))
