"""The demo: a data folder of its own and a simulator in place of every outside service."""

from collections.abc import Mapping

from bridgebeats.supervisor import ports
from bridgebeats.supervisor.folder import DataFolder

SIMULATOR_URL = "BRIDGEBEATS_SIMULATOR_URL"  # set only in the demo's processes
FLAGS = "BRIDGEBEATS_DEMO_FLAGS"  # what brings another command into the same demo

# The demo must never reach, or link to, the real installation.
REAL_INSTALLATION = (
    "DATABASE_URL",
    "DATABASE_REPLICA_URL",
    "REDIS_URL",
    "SECRET_KEY",
    "BRIDGEBEATS_BASE_URL",
    "DISCORD_BOT_TOKEN",
    "TELEGRAM_BOT_TOKEN",
)

# A day's linger would show nothing, and Spotify's usual budget would be spent in minutes.
DEMO_DEFAULTS = {
    "BRIDGEBEATS_BULK_LINGER_SECONDS": "30",
    "BRIDGEBEATS_FOLLOW_UP_LINGER_SECONDS": "10",
    "SPOTIFY_DAILY_BUDGET": "500000",
}


def overrides(environment: Mapping[str, str], *, keyless: bool = False) -> dict[str, str]:
    """The variables that move a process from the real data folder to the demo's."""
    folder = DataFolder(DataFolder.named_in(environment).path / ("demo-keyless" if keyless else "demo"))
    return {
        **dict.fromkeys(REAL_INSTALLATION, ""),
        **{name: environment.get(name, value) for name, value in DEMO_DEFAULTS.items()},
        FLAGS: "--demo --keyless" if keyless else "--demo",
        "BRIDGEBEATS_DATA_DIR": str(folder.path),
        "BRIDGEBEATS_ALLOWED_NETWORKS": f"{ports.LOOPBACK}/32",
        SIMULATOR_URL: f"http://{ports.LOOPBACK}:{_simulator_port(folder)}",
    }


def station_list(folder: DataFolder) -> str:
    """Where the simulator lists its radio stations, whose ports change from run to run."""
    return str(folder.path / "stations.m3u")


def _simulator_port(folder: DataFolder) -> int:
    """The same port from run to run where possible, since the demo's stations and artwork point at it."""
    with folder.lock("simulator-port").acquire():
        file = folder.private_file("simulator-port")
        saved = file.read_text()
        if not saved or (ports.why_unusable(int(saved)) and not folder.is_running("simulator")):
            file.write_text(str(ports.free_port()))
        return int(file.read_text())
