import logging
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import psycopg
import pytest
from django.db.utils import ConnectionHandler

from settings import databases
from settings.postgresql.base import RepeatFilter
from tests.fixtures.postgres_server import PostgresServer

POOL_SIZE = 12


@pytest.fixture(scope="module")
def server(postgres_installed):
    with PostgresServer() as server:
        yield server


def test_a_full_pool_answers_straight_after_a_restart(server, django_db_blocker):
    connections = ConnectionHandler({"default": {}, "spare": databases.from_url(server.url, POOL_SIZE)})

    def ask(before_letting_go=lambda: None):
        with connections["spare"].cursor() as cursor:
            cursor.execute("SELECT 1")
            answer = cursor.fetchone()
        before_letting_go()
        connections["spare"].close()
        return answer

    with django_db_blocker.unblock(), ThreadPoolExecutor(32) as threads:
        list(threads.map(ask, [Barrier(POOL_SIZE).wait] * POOL_SIZE))
        server.restart()
        assert ask() == (1,)
        assert list(threads.map(lambda _: ask(), range(200))) == [(1,)] * 200
        connections["spare"].close_pool()


def test_a_replica_follows_its_primary(server, wait_until):
    with PostgresServer(primary=server) as replica, psycopg.connect(replica.url, autocommit=True) as reader:
        with psycopg.connect(server.url) as writer:
            writer.execute("CREATE TABLE songs ()")
        assert wait_until(lambda: reader.execute("SELECT to_regclass('songs')").fetchone()[0]) == "songs"


def test_reads_go_to_the_replica_only_when_one_is_named(bare_service, server):
    def reader(**variables):
        code = "from django.conf import settings; print(settings.READ_DATABASE, *settings.DATABASES)"
        return bare_service.run(
            "shell", "--no-imports", "-c", code, DATABASE_URL=server.url, **variables
        ).stdout

    assert reader() == "default default\n"
    assert reader(DATABASE_REPLICA_URL=server.url) == "replica default replica\n"


def test_the_pool_repeats_a_warning_once_a_minute():
    repeats = RepeatFilter()
    said = [("refused", 0), ("refused", 59), ("discarded", 59), ("refused", 61)]
    records = [logging.makeLogRecord({"msg": message, "created": time}) for message, time in said]
    assert [repeats.filter(record) for record in records] == [True, False, True, True]
