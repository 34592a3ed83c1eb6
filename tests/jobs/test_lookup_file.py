import json
import signal
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from tests.fixtures.waiting import wait_until
from tests.jobs.helpers import links, table

TO = ("--to", "applemusic,tidal")


@pytest.fixture
def quick(service):
    for name in ("SPOTIFY", "APPLEMUSIC", "TIDAL"):
        service.environment[f"{name}_REQUESTS_PER_SECOND"] = "1000"
    service.environment |= {
        "BRIDGEBEATS_BACKGROUND_LINGER_SECONDS": "0.1",
        "BRIDGEBEATS_RECLAIM_SECONDS": "1",
    }
    return service


def test_standard_input_gives_one_json_line_for_each_row_that_is_not_blank(quick, simulator):
    inputs = [*links(simulator, 72), "what?"]
    done = quick.run("lookup", "--file", "-", "--json", *TO, input="\n\n".join(inputs))
    found = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == 0, done.stderr
    assert [result["input"] for result in found] == inputs
    assert "Tidal: a few seconds" in done.stderr
    assert "Tidal: 72 found, 0 missing, 0 failed, 1 unsupported" in done.stderr


def test_ctrl_c_writes_the_results_so_far_and_a_rerun_repeats_no_call(quick, simulator):
    (quick.root / "in.csv").write_text("Link;Note\n" + "".join(f"{url};é\n" for url in links(simulator, 25)))
    arguments = ("lookup", "--file", "in.csv", "--output", "out.csv", *TO)
    process = quick.spawn(*arguments, TIDAL_PAUSED="true")
    simulator.wait_for_calls(1, "applemusic")
    wait_until(lambda: "Tidal: waiting: paused" in process.output)
    process.process.send_signal(signal.SIGINT)
    assert process.process.wait(60) == 1, process.output
    rows = table((quick.root / "out.csv").read_bytes())
    assert [(row["Note"], row["tidal_state"]) for row in rows] == [("é", "pending")] * 25

    assert quick.run(*arguments).returncode == 0
    assert {row["status"] for row in table((quick.root / "out.csv").read_bytes())} == {"complete"}
    assert [simulator.values(name) for name in ("spotify", "applemusic", "tidal")] == [25] * 3


def test_several_files_make_one_job_whose_output_is_written_as_it_goes(quick, simulator):
    (quick.root / "a.txt").write_text("what?\n" * 100)
    (quick.root / "b.csv").write_text("Artist,Title\nNobody,Nothing\n")
    (quick.root / "c.txt").write_text(links(simulator, 1)[0])
    out = quick.root / "out.csv"
    simulator.stall("tidal")
    process = quick.spawn("lookup", "--file", "a.txt", "b.csv", "--file", "c.txt", "--output", out.name, *TO)
    wait_until(lambda: out.exists() and len(table(out.read_bytes())) == 100, timeout=60)
    simulator.release()
    assert process.process.wait(60) == 0, process.output
    assert [row["playlist"] for row in table(out.read_bytes())[-3:]] == ["a", "b", "c"]
    assert "101 rows without every link, of which the first 20 are:\n  1. what?" in process.output
    assert "Tidal: 1 found, 1 missing, 0 failed, 100 unsupported" in process.output


def test_a_job_survives_kill_9_of_the_worker(quick, simulator):
    (quick.root / "in.txt").write_text("\n".join(links(simulator, 120)))
    simulator.stall("tidal")
    worker = quick.start("worker")
    quick.start("scheduler")
    with quick.redis.client() as client:
        wait_until(lambda: any(name.startswith(b"worker") for name in client.hkeys("heartbeats")), timeout=90)
    waiting = quick.spawn("lookup", "--file", "in.txt", "--output", "out.jsonl", *TO)
    simulator.wait_for_stalled(timeout=90)
    worker.kill()
    simulator.release()
    quick.start("worker")
    assert waiting.process.wait(90) == 0, waiting.output
    lines = (quick.root / "out.jsonl").read_text().splitlines()
    assert [json.loads(line)["status"] for line in lines] == ["complete"] * 120


def test_refused_credentials_end_the_wait_with_their_reason(quick, simulator):
    arguments = ("lookup", "--file", "-", "--json", *TO)
    done = quick.run(*arguments, input=links(simulator, 1)[0], TIDAL_CLIENT_SECRET="wrong")
    assert done.returncode == 1
    assert "TIDAL_CLIENT" in json.loads(done.stdout)["providers"]["tidal"]["reason"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--file missing.csv", "Cannot read missing.csv"),
        ("--file .", "Cannot read ."),
        ("--file in.csv", "no column to look up"),
        ("--file in.csv --output out.pdf", "must end in .csv, .xlsx"),
        ("--file in.csv --output in.csv", "overwrite the input"),
        ("--file in.csv --output missing/out.csv", "Cannot write"),
        ("GBAYE0601498 --file in.csv", "not both"),
        ("--file in.csv --country US,XX", "unknown country 'XX'"),
        ("--country US,GB GBAYE0601498", "Several countries go with --file"),
        ("--output out.csv GBAYE0601498", "goes with --file"),
    ],
)
def test_a_wrong_call_names_its_cause(idle_engine, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text("Title,Year\nWords,1994\n")
    with pytest.raises(CommandError, match=cause) as refusal:
        call_command("lookup", *arguments.split())
    assert refusal.value.returncode == 2
