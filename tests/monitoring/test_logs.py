import json
import logging
from io import StringIO

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bridgebeats.monitoring.logs import JsonFormatter, PlainFormatter

ENVIRONMENT = {
    "SPOTIFY_CLIENT_SECRET": "sesame/sesame",
    "APPLEMUSIC_PRIVATE_KEY": "-----BEGIN KEY-----\nsesameLineOne\nsesameLineTwo\n-----END KEY-----",
    "DATABASE_URL": "postgres://me:sesame%21word@localhost/music",
    "BRIDGEBEATS_COUNTRY": "Elsewhere",
}


def record(message, error=None, **extra):
    exc_info = error and (type(error), error, None)
    return logging.makeLogRecord({"msg": "%s", "args": (message,), "exc_info": exc_info, **extra})


@pytest.mark.parametrize("formatter", [PlainFormatter, JsonFormatter])
@pytest.mark.parametrize(
    "text",
    [
        "GET /api/v1/lookup?q=song&key=sesame1&to=tidal",
        "/v1-alpha.1/links?api_key=sesame2",
        "/admin/login/?next=/radio/%3Fkey%3Dsesame3",
        "{'Authorization': 'Bearer sesame.4'}",
        "Authorization: Basic sesame5==",
        "cannot reach redis://:sesame@6@localhost:6379/0",
        "refused sesame/sesame and sesame%2Fsesame",
        repr(ENVIRONMENT["APPLEMUSIC_PRIVATE_KEY"]),
        "bad password sesame!word",
    ],
)
def test_no_secret_reaches_a_message_or_a_traceback(settings, formatter, text):
    settings.ENVIRONMENT = ENVIRONMENT

    line = formatter().format(record(f"Elsewhere {text}", ValueError(text)))

    assert "sesame" not in line and "Elsewhere" in line and "ValueError" in line


def test_our_own_keys_and_the_secret_key_are_hidden_wherever_they_stand(settings):
    line = PlainFormatter().format(record(f"bb_{'5e' * 24} {settings.SECRET_KEY}"))

    assert line.endswith(": bb_[hidden] [hidden]")


@given(st.text(st.characters()))
def test_any_message_makes_one_json_line(text):
    line = JsonFormatter().format(record(text, saga_id="abc"))

    assert "\n" not in line and json.loads(line)["saga_id"] == "abc"


def test_what_a_worker_logs_about_a_batch_names_its_sagas(idle_engine, wait_until):
    handler = logging.StreamHandler(output := StringIO())
    handler.setFormatter(JsonFormatter())
    idle_engine.simulator.inject("spotify", "throttle", retry_after=3600)
    urls = [idle_engine.simulator.catalogue.track(number).url("spotify") for number in range(3)]
    ids = idle_engine.begin(*urls, lane="background")

    logging.root.addHandler(handler)
    try:
        idle_engine.start()
        wait_until(lambda: "Pausing spotify" in output.getvalue())
    finally:
        logging.root.removeHandler(handler)

    line = next(json.loads(line) for line in output.getvalue().splitlines() if "Pausing" in line)
    assert (sorted(line["saga_ids"]), line["level"]) == (sorted(ids), "WARNING")
