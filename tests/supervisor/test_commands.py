import sqlite3
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import requests
from django.contrib.auth.hashers import check_password

from bridgebeats.supervisor import ports, processes
from bridgebeats.supervisor.child import CODE_ROOT
from bridgebeats.supervisor.environment import SetupError
from tests.fixtures.service import ADMIN_PASSWORD, MANAGE

STORES = {"DATABASE_URL": "sqlite:///unused", "REDIS_URL": "unix:///unused", "SECRET_KEY": "secret"}


def query(database, sql):
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute(sql).fetchall()


@pytest.mark.parametrize("missing", STORES)
@pytest.mark.parametrize(
    "name", ["release", "web", "worker", "scheduler", "prober", "firehose", "rundramatiq"]
)
def test_a_procfile_process_names_the_store_that_it_lacks(name, missing):
    processes.require_persistent_stores(name, STORES)
    with pytest.raises(SetupError, match=f"needs {missing} to be set"):
        processes.require_persistent_stores(name, {key: STORES[key] for key in STORES if key != missing})


@pytest.mark.parametrize(
    ("arguments", "variables", "cause"),
    [
        (["worker"], {}, "DATABASE_URL, REDIS_URL, SECRET_KEY"),
        (["up"], {"PORT": "eighty"}, "PORT should be"),
        (["up", "--host", "127.0.0.1:8000"], {}, "with no port"),
        (["status"], {"REDIS_URL_OPTIONS": "none"}, "REDIS_URL_OPTIONS should be"),
        (["bot"], {}, "Set DISCORD_BOT_TOKEN"),
        (["lokup"], {}, "no command 'lokup'"),
        (["up", "--demmo"], {}, "--demmo"),
    ],
)
def test_a_wrong_call_exits_with_2_and_names_the_cause(bare_service, arguments, variables, cause):
    result = bare_service.run(*arguments, **variables)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr
    assert "Traceback" not in result.stderr


def test_first_commands_that_race_prepare_the_folder_once_and_privately(bare_service):
    with ThreadPoolExecutor() as threads:
        results = list(threads.map(lambda _: bare_service.run("dumpdata", "auth.user"), range(3)))
    assert [(result.returncode, result.stderr) for result in results] == [(0, "")] * 3
    folder = bare_service.folder
    applied = query(folder.database, "SELECT app, name FROM django_migrations")
    assert len(applied) == len(set(applied)) > 0
    assert query(folder.database, "PRAGMA journal_mode") == [("wal",)]
    assert {stat.S_IMODE(file.stat().st_mode) for file in folder.path.iterdir()} == {0o600}


def test_release_creates_the_admin_once_and_never_changes_the_password(bare_service):
    bare_service.release()
    assert bare_service.run("release", BRIDGEBEATS_ADMIN_PASSWORD="another").returncode == 0
    [(name, hashed)] = query(bare_service.folder.database, "SELECT username, password FROM auth_user")
    assert name == "admin"
    assert check_password(ADMIN_PASSWORD, hashed)


def test_a_damaged_database_is_reported_without_a_traceback(bare_service):
    bare_service.folder.private_file(bare_service.folder.database.name).write_text("no database " * 100)
    result = bare_service.run("up")
    assert result.returncode == 1
    assert result.stderr.startswith("Cannot use the database: file is not a database")


def test_a_closed_pipe_ends_a_command_quietly(bare_service):
    with subprocess.Popen(
        [*MANAGE, "identify", "Artist - Title"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=bare_service.environment,
    ) as command:
        command.stdout.close()
        assert command.stderr.read() == b""
    assert command.returncode == 141
    assert bare_service.folder.database.stat().st_size == 0, "an offline command needs no database"


def test_a_host_behind_a_tls_proxy_accepts_the_sign_in_form_and_refuses_other_names(bare_service, wait_until):
    bare_service.start("web", ALLOWED_HOSTS="music.example")
    wait_until(lambda: ports.http_status(bare_service.port, "/admin/login/"), timeout=90, interval=0.1)
    login = f"{bare_service.url}/admin/login/"
    headers = {"Host": "music.example", "Origin": "https://music.example"}
    token = requests.get(login, headers=headers).headers["Set-Cookie"].partition(";")[0]
    form = {"username": "admin", "password": ADMIN_PASSWORD, "csrfmiddlewaretoken": token.partition("=")[2]}
    assert requests.post(login, form, headers=headers | {"Cookie": token}, allow_redirects=False).is_redirect
    assert requests.get(login, headers={"Host": "other.example"}).status_code == 400


def test_the_command_works_beside_someones_own_modules(bare_service):
    for name in ("settings", "actors", "admin_ui"):
        (bare_service.root / f"{name}.py").write_text("raise SystemExit('the wrong module')")

    said = subprocess.check_output(
        [sys.executable, "-m", "bridgebeats", "identify", "GBAYE0601498"],
        cwd=bare_service.root,
        env=bare_service.environment | {"PYTHONPATH": f"{bare_service.root}:{CODE_ROOT}"},
        text=True,
    )

    assert "isrc: GBAYE0601498" in said
