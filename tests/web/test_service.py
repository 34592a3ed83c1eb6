"""With real processes."""

import requests


def test_while_redis_is_away_known_answers_are_served_and_no_key_is_logged(service, simulator, wait_until):
    service.environment["BRIDGEBEATS_PROVIDERS"] = "deezer,tidal"
    web = service.start("web", BRIDGEBEATS_LOG_LEVEL="DEBUG")
    service.start("worker")
    key = service.run("apikey", "create", "a bot", "--rate-limit", "10000").stdout.strip()
    service.wait_until_healthy()

    def look_up(number, **more):
        query = {"q": simulator.catalogue.track(number).url("deezer"), "key": key, **more}
        return requests.get(f"{service.url}/api/v1/lookup", query, timeout=60)

    known = look_up(1, wait=30).json()
    service.redis.kill()

    assert known["status"] == "complete"
    assert look_up(1).json() == known
    assert requests.get(known["page_url"]).status_code == 200
    assert "Redis cannot be reached" in requests.get(f"{service.url}/healthz").json()["detail"]
    wait_until(lambda: look_up(2, wait=0).status_code == 503)
    assert "Redis cannot be reached" in look_up(2).json()["detail"]

    service.redis.start()

    wait_until(lambda: look_up(3).json().get("status") == "complete", interval=0.1)
    requests.get(f"{service.url}/?key={key}", headers={"Host": "elsewhere.example"})
    requests.get(f"{service.url}/admin/?key={key}", headers={"Host": "elsewhere.example"})
    web.stop()
    assert key not in web.output
    assert "Traceback" not in web.output


def test_djangos_deployment_check_passes_over_https(bare_service):
    checked = bare_service.run(
        "check", "--deploy", "--fail-level", "WARNING", BRIDGEBEATS_BASE_URL="https://links.example"
    )

    assert checked.returncode == 0, checked.stderr
