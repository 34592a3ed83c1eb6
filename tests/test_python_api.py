"""`from bridgebeats import ...`, as docs/python.md shows it."""

import re
import subprocess
import sys
import tomllib

import pytest

import bridgebeats
from bridgebeats import ApiError, Client, match
from bridgebeats.supervisor.child import CODE_ROOT

ONLINE, OFFLINE = re.findall(r"```python\n(.*?)```", (CODE_ROOT / "docs/python.md").read_text(), re.DOTALL)


def test_the_exports_need_no_django_and_cost_nothing_until_used(tmp_path):
    (tmp_path / "settings.py").write_text("raise SystemExit('the wrong module')")
    program = f"""
import sys, bridgebeats
assert [name for name in sys.modules if name.startswith("bridgebeats.")] == []
from bridgebeats import Client, __version__
{OFFLINE}
print(__version__, "django" in sys.modules)
"""
    said = subprocess.check_output(
        [sys.executable, "-c", program], cwd=tmp_path, env={"PYTHONPATH": str(CODE_ROOT)}, text=True
    )

    version = tomllib.loads((CODE_ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert said.splitlines() == ["deezer track 3135556", "2", f"{version} False"]
    assert not hasattr(bridgebeats, "nothing")


def test_match_gives_back_the_callers_own_candidate_or_the_reason():
    song = {"title": "Parklife", "artists": "Blur", "mine": object()}

    assert match(song, iter([song])).match is song
    missed = match(song, [song | {"title": "Parklife (Live)"}])
    assert (missed.match, missed.confidence, bool(missed.reasons)) == (None, 0, True)
    for wrong in (lambda: match({"duration_s": "long"}, []), lambda: match(song, [], kind="song")):
        with pytest.raises(ValueError, match=r"duration_s|kind"):
            wrong()


def test_the_client_looks_up_runs_jobs_and_explains_refusals(
    site, engine, simulator, capsys, tmp_path, monkeypatch
):
    monkeypatch.setattr("bridgebeats.client.JOB_POLL_SECONDS", 0.05)
    (netrc := tmp_path / "netrc").write_text("default login someone password else")
    monkeypatch.setenv("NETRC", str(netrc))
    track, key = simulator.catalogue.track(0), site.client().secret
    link = track.url("spotify")

    exec(ONLINE, {"URL": f"{site.url}/", "KEY": f"{key}\n", "LINK": link})
    said = capsys.readouterr().out.splitlines()
    assert f"deezer {track.url('deezer')}" in said
    assert said[-2:] == [f"{link} complete", "Blur - Parklife not_found"]

    with Client(site.url, key) as client:
        found = client.lookup(link, to=["tidal"], country="US")
        assert client.result(found["id"])["links"].keys() == {"spotify", "tidal"}
        assert client.lookup("https://www.deezer.com/artist/27")["status"] == "unsupported"

        simulator.stall("tidal")
        (file := tmp_path / "songs.txt").write_text(simulator.catalogue.track(1).url("tidal"))
        job = client.start_job(file, to="tidal")
        with pytest.raises(TimeoutError, match="0 of 1 rows"):
            client.wait_for_job(job, timeout=0)
        assert client.cancel_job(job)["status"] == "cancelled"

        with pytest.raises(TypeError, match="Path"):
            client.start_job("songs.txt")
        with pytest.raises(ApiError, match="422: Unknown provider"):
            client.lookup(link, to="napster")
        with pytest.raises(ApiError, match=r"404: .*station"):
            client.now_playing(7)

    with Client(site.url, site.client(rate_limit=1).secret, retries=0) as limited:
        limited.lookup(link)
        with pytest.raises(ApiError) as refusal:
            limited.lookup(link)
    assert refusal.value.status == 429
    assert 0 < refusal.value.retry_after <= 60
