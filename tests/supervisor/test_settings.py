import stat
from ipaddress import ip_network

import pytest

from bridgebeats.supervisor.environment import SetupError, read_environment
from bridgebeats.supervisor.folder import MAX_SOCKET_PATH_BYTES, DataFolder
from settings.environment import Environment


@pytest.fixture
def env_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("BRIDGEBEATS_ENV_FILE")
    return tmp_path / ".env"


def test_the_process_environment_wins_over_the_file_and_empty_means_unset(env_file, monkeypatch):
    env_file.write_text("PORT=1\nBRIDGEBEATS_COUNTRY=SE\nSECRET_KEY=saved\n")
    monkeypatch.setenv("PORT", "2")
    monkeypatch.setenv("SECRET_KEY", "")
    variables = read_environment()
    assert (variables["PORT"], variables["BRIDGEBEATS_COUNTRY"]) == ("2", "SE")
    assert "SECRET_KEY" not in variables


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbfPORT=81\r\n",
        b"# mine\n\nexport PORT = '81'  # why\n",
        b"port=81",
        b'A="x\ny"\nPORT=81 \n',
    ],
)
def test_a_file_saved_in_any_usual_way_gives_the_same_settings(env_file, content):
    env_file.write_bytes(content)
    assert Environment.checked(read_environment()).port == 81


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_a_file_in_another_encoding_is_named_as_the_cause(env_file, encoding):
    env_file.write_text("# café\nPORT=81", encoding=encoding)
    with pytest.raises(SetupError, match="not UTF-8"):
        read_environment()


def test_a_secret_is_taken_literally(env_file):
    env_file.write_text("SECRET_KEY=a${HOME}b")
    assert read_environment()["SECRET_KEY"] == "a${HOME}b"


def test_lists_and_codes_are_read_as_people_type_them():
    given = Environment.checked(
        {
            "BRIDGEBEATS_PUBLIC": "Lookup, radio,",
            "BRIDGEBEATS_COUNTRY": " se ",
            "BRIDGEBEATS_ALLOWED_NETWORKS": "127.0.0.0/8 ::1",
        }
    )
    assert given.bridgebeats_public == {"lookup", "radio"}
    assert given.bridgebeats_country == "SE"
    assert given.bridgebeats_allowed_networks == (ip_network("127.0.0.0/8"), ip_network("::1/128"))


def test_every_wrong_setting_is_named_at_once_and_no_password_is_repeated():
    wrong = {
        "PORT": "70000",
        "DATABASE_URL": "mysql://me:hunter2@localhost/music",
        "REDIS_URL": "redis://me:hunter2/x@localhost",
        "BRIDGEBEATS_COUNTRY": "Sweden",
        "BRIDGEBEATS_PUBLIC": "jobs",
        "BRIDGEBEATS_BASE_URL": "localhost",
        "BRIDGEBEATS_ALLOWED_NETWORKS": "everything",
    }
    with pytest.raises(SetupError) as refusal:
        Environment.checked(wrong)
    assert {line.split()[0] for line in str(refusal.value).splitlines()} == set(wrong)
    assert "hunter2" not in str(refusal.value)


def test_the_generated_key_lasts_and_only_its_owner_can_read_it(tmp_path):
    folder = DataFolder(tmp_path / "new" / "data")
    assert folder.secret_key() == folder.secret_key() != DataFolder(tmp_path).secret_key()
    assert stat.S_IMODE(folder.path.stat().st_mode) == 0o700
    assert stat.S_IMODE((folder.path / "secret-key").stat().st_mode) == 0o600


def test_a_data_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SetupError, match="BRIDGEBEATS_DATA_DIR"):
        DataFolder(tmp_path / "file").secret_key()


def test_deep_data_folders_get_short_and_distinct_socket_paths(tmp_path):
    sockets = {DataFolder(tmp_path / ("é" * 60) / name).redis_socket for name in "ab"}
    assert len(sockets) == 2
    assert all(len(bytes(socket)) <= MAX_SOCKET_PATH_BYTES for socket in sockets)


def test_static_files_are_served_with_nothing_collected(client):
    reply = client.get("/static/admin/css/base.css")
    assert (reply.status_code, reply["Content-Type"].split(";")[0]) == (200, "text/css")
