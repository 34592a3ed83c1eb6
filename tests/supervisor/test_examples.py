"""The files that a host starts from. `tests/installation.py` follows the Dockerfile."""

import json
import re
import shutil
import subprocess

import pytest

from bridgebeats.supervisor.child import CODE_ROOT
from settings.environment import Environment
from tests.fixtures.environment import isolated_environment, provider_variables


def test_the_example_settings_exist_and_their_values_are_valid():
    examples = dict(re.findall(r"^#(\w+)=(.*)", (CODE_ROOT / ".env.example").read_text(), re.MULTILINE))
    read_elsewhere = {"BRIDGEBEATS_DATA_DIR", "BRIDGEBEATS_ADMIN_PASSWORD", "MUSICBRAINZ_CONTACT"}

    assert examples.keys() <= {
        *map(str.upper, Environment.model_fields),
        *provider_variables(),
        *read_elsewhere,
    }
    assert Environment.checked({name: value for name, value in examples.items() if value}).port == 8000


@pytest.mark.skipif(not shutil.which("docker-compose"), reason="Compose's client is not installed")
@pytest.mark.parametrize("saved", [None, "PORT=9000\nBRIDGEBEATS_DATA_DIR=~/music\nYOUTUBE_API_KEY='a$b'\n"])
def test_compose_keeps_the_data_in_its_volume_and_the_port_on_loopback(tmp_path, saved):
    shutil.copy(CODE_ROOT / "compose.yaml", tmp_path)
    if saved:
        (tmp_path / ".env").write_text(saved)

    command = ["docker-compose", "config", "--format", "json"]
    read = json.loads(subprocess.check_output(command, cwd=tmp_path, env=isolated_environment()))

    [service] = read["services"].values()
    [port], [volume], environment = service["ports"], service["volumes"], service["environment"]
    assert (port["host_ip"], port["published"]) == ("127.0.0.1", "9000" if saved else "8000")
    assert (str(port["target"]), volume["target"]) == (
        environment["PORT"],
        environment["BRIDGEBEATS_DATA_DIR"],
    )
    assert ("YOUTUBE_API_KEY" in environment) == bool(saved)
