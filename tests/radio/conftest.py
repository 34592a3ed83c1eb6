import pytest

from tests.radio.scripted import Scripted


@pytest.fixture
def server():
    with Scripted() as server:
        yield server
