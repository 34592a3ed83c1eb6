import signal

from hypothesis import HealthCheck, settings

pytest_plugins = [
    "tests.fixtures.icecast",
    "tests.fixtures.browser",
    "tests.fixtures.engine",
    "tests.fixtures.site",
    "tests.fixtures.service",
    "tests.fixtures.simulator",
    "tests.fixtures.stores",
]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

# A suite that was started in the background ignores SIGINT, and its child processes would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
