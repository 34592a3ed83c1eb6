from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

from django.contrib.auth.models import User
from django.db import connection

from bridgebeats.providers.http import Endpoint
from settings.environment import Environment
from tests.fixtures.environment import provider_classes
from tests.fixtures.isolation import RUN_DIR


def test_the_suite_has_a_data_folder_and_a_redis_of_its_own(settings, redis_server):
    assert settings.DATA_DIR.is_relative_to(RUN_DIR.resolve())
    assert redis_server.url == settings.REDIS_URL


def test_every_outside_address_is_on_loopback(settings):
    defaults = {name.upper(): field.default for name, field in Environment.model_fields.items()}
    addresses = [settings.ENVIRONMENT[name] for name, default in defaults.items() if "://" in str(default)]
    for client in provider_classes():
        provider = client(settings.ENVIRONMENT)
        addresses += [it for name, it in provider.settings.items() if name.endswith("_URL") or "://" in it]
        addresses += [it.url for it in vars(provider).values() if isinstance(it, Endpoint)]
    assert {urlsplit(url).hostname for url in addresses} == {"127.0.0.1"}


def test_threads_share_the_test_database(transactional_db):
    def add_user(number):
        User.objects.create(username=f"user{number}")
        connection.close()

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(add_user, range(32)))
    assert User.objects.count() == 32


def test_a_spare_redis_keeps_its_data_until_it_is_wiped(spare_redis):
    spare_redis.client().set("song", "kept")
    spare_redis.restart()
    assert spare_redis.client().get("song") == b"kept"
    spare_redis.wipe()
    assert spare_redis.client().get("song") is None
