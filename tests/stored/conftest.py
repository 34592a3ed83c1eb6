import pytest


@pytest.fixture(params=["sqlite", "postgresql"])
def service_on_either(request, bare_service, simulator):
    """A `Service` against the `simulator`, on an empty database of each kind in turn."""
    bare_service.environment |= simulator.environment()
    if request.param == "postgresql":
        bare_service.environment["DATABASE_URL"] = request.getfixturevalue(
            "postgres_server"
        ).create_database()
    return bare_service
