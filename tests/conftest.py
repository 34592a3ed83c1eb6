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
