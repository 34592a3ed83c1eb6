"""Runs the commands in docs/deployment.md, as they are written."""

import os
import re
import shlex
import subprocess

from bridgebeats.supervisor.child import CODE_ROOT
from tests.fixtures.postgres_server import installed
from tests.fixtures.redis_server import RedisServer
from tests.fixtures.service import MANAGE
from tests.lookups.truth import truth
from tests.scale.helpers import Api


def follow(service, heading):
    page = (CODE_ROOT / "docs/deployment.md").read_text()
    commands = re.search(rf"### {heading}\n.*?```sh\n(.*?)```", page, re.DOTALL)[1]
    commands = f'bridgebeats() {{ {shlex.join(MANAGE)} "$@"; }}\n{commands}'
    folders = (installed(), os.environ["PATH"])
    variables = service.environment | {"PATH": os.pathsep.join(map(str, filter(None, folders)))}
    subprocess.run(["sh", "-euc", commands], check=True, cwd=service.root, env=variables)


def check_backup_and_restore(service, simulator, store, lose_the_database):
    finished, under_way, later = tracks = list(map(simulator.catalogue.track, range(3)))
    up, headers = service.up(), service.client().headers
    api = Api(service.port, headers)
    lookups = {finished: api.start(finished)}
    api.links_of(lookups[finished])
    simulator.stall("spotify")
    lookups[under_way] = api.start(under_way)
    simulator.wait_for_stalled()

    follow(service, f"Back up {store}")
    simulator.release()
    lookups[later] = api.start(later)
    assert [api.links_of(lookups[track]) for track in tracks] == list(map(truth, tracks))
    up.stop()
    lose_the_database()
    follow(service, f"Restore {store}")

    service.up()
    assert api.links_of(lookups[finished]) == truth(finished)
    assert api.links_of(lookups[under_way]) == truth(under_way), "although Redis has done it once"
    assert api.send("GET", f"lookups/{lookups[later]}").status_code == 404
    assert api.links_of(api.start(later)) == truth(later)


def test_sqlite_is_backed_up_while_running_and_restored(hosted, simulator):
    def lose_the_database():
        hosted.folder.database.write_text("damaged")

    del hosted.environment["DATABASE_URL"]
    check_backup_and_restore(hosted, simulator, "SQLite", lose_the_database)


def test_postgresql_is_backed_up_while_running_and_restored(hosted, simulator, postgres_server):
    def lose_the_database():
        hosted.environment["DATABASE_URL"] = postgres_server.create_database()

    with RedisServer().on_a_port() as redis:
        hosted.environment["REDIS_URL"] = redis.url
        check_backup_and_restore(hosted, simulator, "PostgreSQL", lose_the_database)
