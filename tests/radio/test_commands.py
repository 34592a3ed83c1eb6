import json
import os
from io import BytesIO, StringIO
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command
from hypothesis import given
from hypothesis import strategies as st

from bridgebeats.management.commands.worker import read_queues
from bridgebeats.radio import lists
from bridgebeats.radio.models import PROBED, Station
from bridgebeats.tables import TableError, workbook_chunks
from tests.radio.scripted import LOOPBACK, icy, icy_body, icy_head

A, B = "http://127.0.0.1:8001/;", "https://127.0.0.1/live?a=1,2"
BOTH = [("Rádio Maré", A), ("Pop, Rock", B)]


def run(*arguments):
    output = StringIO()
    call_command(*arguments, stdout=output)
    return output.getvalue()


@pytest.fixture
def probe(settings):
    settings.ALLOWED_NETWORKS = LOOPBACK
    return lambda *arguments: run("probe", *arguments)


@pytest.fixture
def load(db, tmp_path):
    def load(content):
        file = tmp_path / "list"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return run("stations", "import", str(file))

    return load


def stations():
    return list(Station.objects.order_by("id").values_list("name", "url"))


def test_probe_prints_one_record_for_each_address_in_order(probe, server):
    head = icy_head("icy-name: Lantern FM", "icy-genre: Pop", "icy-br: 128")
    urls = [
        server.serve("/a", head + icy_body("Blur - Parklife - Lantern FM")),
        f"{server.url}/gone",
        "ftp://x",
    ]
    records = [json.loads(line) for line in probe(*urls, "--json").splitlines()]
    assert [(record["url"], record["status"]) for record in records] == [
        *zip(urls, ["ok", "offline", "unsupported"], strict=True)
    ]
    assert isinstance(records[0].pop("latency_ms"), int)
    assert records[0] == {
        "url": urls[0],
        "status": "ok",
        "kind": "track",
        "artist": "Blur",
        "title": "Parklife",
        "raw": "Blur - Parklife - Lantern FM",
        "station": "Lantern FM",
        "genre": "Pop",
        "bitrate": 128,
        "detail": None,
    }


def test_probe_takes_a_stations_settings(probe, server):
    url = server.serve("/", icy("StreamTitle='Świat - Czesław - Wierzba';".encode("cp1250")))
    output = probe(url, "--name", "Wierzba", "--order", "title-artist", "--charset", "cp1250")
    assert output == f"{url}\n  Wierzba\n  Czesław - Świat\n"


def test_probe_keeps_a_streams_control_codes_off_the_terminal(probe, server):
    urls = [
        server.serve(f"/{n}", icy(title)) for n, title in enumerate(["\x1b]0;x\x07A - B\x9b", "\x1b[2JNews"])
    ]
    assert all(line.isprintable() for line in probe(*urls).splitlines())


def test_probe_says_how_to_allow_a_private_address(server):
    assert "BRIDGEBEATS_ALLOWED_NETWORKS" in run("probe", server.url)


def test_probe_refuses_an_unknown_charset(probe):
    with pytest.raises(CommandError, match="not a known charset"):
        probe(A, "--charset", "zlib")


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(
            [
                {"name": "\tRádio Maré", "url": "x", "url_resolved": A},
                {"name": "Pop, Rock", "url": B, "url_resolved": f"{B}&expires=60"},
            ]
        ),
        json.dumps({"stations": [{"Name": name, "Stream URL": url} for name, url in BOTH]}).encode("utf-16"),
        f'Name,StreamUri,Homepage\nRádio Maré,{A},http://127.0.0.1/\n"Pop, Rock","{B}",\n',
        f'My stations\r\n\r\nADDRESS;Station name\r\n"{A}";Rádio Maré\r\n;\r\n{B};Pop, Rock'.encode("cp1252"),
        f"Rádio Maré\t{A}\nPop, Rock\t{B}\n",
        f'name,where\nRádio Maré,{A}\n"Pop, Rock","{B}"',
        f'\ufeff#EXTM3U\r\n#EXTINF:-1 group="a, b",Rádio Maré\r\n{A}\r\n\r\n#EXTINF:1,Pop, Rock\r\n{B}',
        f"[playlist]\nFile1={A}\nTitle1=Rádio Maré\nfile2={B}\ntitle2=Pop, Rock\nVersion=2".encode("cp1252"),
    ],
    ids=[
        "radio-browser",
        "wrapped JSON",
        "CSV",
        "saved by hand",
        "no header",
        "unknown column",
        "M3U",
        "PLS",
    ],
)
def test_each_kind_of_list_gives_the_same_stations_and_a_second_import_adds_nothing(load, content):
    assert "2 added, 0 updated, 0 unchanged." in load(content)
    assert "0 added, 0 updated, 2 unchanged." in load(content)
    assert stations() == BOTH


LISTS = Path(__file__).with_name("station-lists")


@pytest.mark.parametrize(("name", "expected"), json.loads((LISTS / "EXPECTED.json").read_text()).items())
def test_grouped_and_keyed_lists_give_every_station(load, name, expected):
    assert "3 added, 0 updated, 0 unchanged." in load((LISTS / name).read_bytes())
    assert stations() == [(one["name"], one["url"]) for one in expected]


def test_a_list_with_an_address_of_its_own_and_a_workbook_give_their_stations(load):
    rows = [{"name": name, "url": url, "logo": {"url": "http://127.0.0.1/logo"}} for name, url in BOTH]
    load(json.dumps({"name": "Mine", "url": "http://127.0.0.1/list", "paging": {"page": 1}, "data": rows}))
    assert stations() == BOTH
    workbook = BytesIO(b"".join(workbook_chunks("Stations", [("Name", "URL"), *BOTH])))
    assert "0 added, 0 updated, 2 unchanged." in load(workbook.getvalue())


def test_stations_are_added_one_at_a_time_and_listed(db):
    assert "Added station" in run(
        "stations", "add", A, "--name", "Rádio Maré", "--time-zone", "Europe/Lisbon"
    )
    assert run("stations", "add", "--push", "--name", "Pier").splitlines()[-1].startswith("bb_")
    for arguments, cause in [
        ([A], "Rádio Maré, already has this address"),
        (["mms://127.0.0.1/"], "must start with http"),
        ([B, "--time-zone", "Lisbon"], "Not a known time zone"),
        ([], "Give the stream's address"),
    ]:
        with pytest.raises(CommandError, match=cause):
            run("stations", "add", *arguments)
    assert [line.split()[1] for line in run("stations", "list").splitlines()] == ["Rádio", "Pier"]
    assert json.loads(run("stations", "list", "mare", "--json"))["url"] == A
    assert list(Station.objects.filter(PROBED).values_list("url", flat=True)) == [A]


def test_a_worker_takes_only_queues_that_exist():
    assert read_queues("radio, Enrichment") == ["radio", "enrichment"]
    with pytest.raises(CommandError, match=r"no queue named 'raido'.* webhooks"):
        read_queues("raido")


def test_a_bare_address_is_named_without_its_secrets(load):
    load("# mine\nhttp://ann:secret@127.0.0.1:8001/live?token=1\n")
    assert Station.objects.get().name == "127.0.0.1:8001/live"


def test_an_id_follows_a_station_to_a_new_address_and_the_operators_settings_stay(load):
    load(f"name,url,genre\nMaré,{A},Fado")
    Station.objects.update(enabled=False, charset="cp1250")
    assert "1 updated" in load(f"#EXTM3U\n#RADIOBROWSERUUID:u-1\n{A}")
    edited_at = Station.objects.get().edited_at
    assert "1 updated" in load(json.dumps([{"stationuuid": "u-1", "url": B, "tags": ""}]))
    station = Station.objects.get(edited_at__gt=edited_at)
    assert (station.name, station.url, station.genre) == ("Maré", B, "Fado")
    assert (station.enabled, station.charset) == (False, "cp1250")


def test_a_station_listed_twice_is_added_once(load):
    content = "name,url\nOne,http://LOCALHOST:80\nTwo,http://localhost/"
    assert "1 added, 0 updated, 0 unchanged, 1 repeated" in load(content)
    assert "0 added, 0 updated, 1 unchanged, 1 repeated" in load(content)


def test_bad_rows_are_listed_and_the_rest_imported(load):
    output = load(
        f"name,url,order,charset\nA,mms://127.0.0.1/\nB\nC,{A},Title - Artist\nD,{A},back\nE,{A},,nope"
    )
    assert output.splitlines()[:5] == [
        "Skipped: Line 2 ('A'): The address must start with http:// or https://.",
        "Skipped: Line 3 ('B'): There is no stream address.",
        "Skipped: Line 5 ('D'): order: Input should be 'artist-title' or 'title-artist'.",
        "Skipped: Line 6 ('E'): The charset is not a known one.",
        "Stations: 1 added, 0 updated, 0 unchanged, 4 skipped.",
    ]
    assert Station.objects.get().order == "title-artist"


def test_odd_values_are_made_fit_for_the_database(load):
    load(
        json.dumps(
            [
                {"name": "A\0B" * 500, "url": A, "bitrate": 10**30, "tags": ["a", "b"]},
                7,
                {"url": B, "name": "\x7f"},
            ]
        )
    )
    station = Station.objects.get(url=A)
    assert (station.name, station.bitrate, station.genre) == ("AB" * 200, None, "a,b")


@pytest.mark.parametrize("cell", ["128", "128.0", "1.28E+02", "128 kbps", "１２８"])
def test_a_bitrate_is_read_as_spreadsheets_write_it(load, cell):
    load(f"name,url,bitrate\nA,{A},{cell}")
    assert Station.objects.get().bitrate == 128


def test_the_cost_is_printed(load):
    output = load("\n".join(f"http://127.0.0.1/{n}" for n in range(100)))
    assert "Reading 100 stations every 60 s" in output
    assert "9.4 GB a day" in output
    assert "disk" in output


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no station"),
        ('[{"name": ', "not valid JSON"),
        ('// mine\n[{"name": "A"}]', "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ("#EXTM3U\n#EXT-X-VERSION:3\n1.ts", "HLS"),
        ("Maré,http://127.0.0.1/live,http://127.0.0.1/", "several addresses"),
        (f"{A}\n" * 4, "more than 3 rows"),
    ],
    ids=lambda value: value[:12],
)
def test_a_file_that_cannot_be_used_is_refused_with_the_cause(load, content, cause, monkeypatch):
    monkeypatch.setattr(lists, "MAX_ROWS", 3)
    with pytest.raises(CommandError, match=cause) as caught:
        load(content)
    assert (caught.value.returncode, stations()) == (2, [])


PIECES = [
    "name",
    "url",
    A,
    ",",
    ";",
    '"',
    "\n",
    "[",
    "]",
    "{",
    "}",
    ":",
    "1",
    "#EXTINF:",
    "[playlist]",
    "File1=",
]


@given(
    st.binary(max_size=100) | st.lists(st.sampled_from(PIECES)).map(lambda pieces: "".join(pieces).encode())
)
def test_any_file_gives_stations_or_a_message(data):
    try:
        assert all(
            listed.url.lower().startswith("http") for listed in lists.read_list(BytesIO(data)).stations
        )
    except TableError as error:
        assert str(error)


@pytest.mark.parametrize(("name", "count"), [("radio-browser-3.json", 3), ("webradiodb-stations.csv", 707)])
def test_real_directories_are_read_whole(name, count):
    if not (folder := os.environ.get("BRIDGEBEATS_PUBLIC_DATA")):
        pytest.skip("BRIDGEBEATS_PUBLIC_DATA is not set.")
    # Parsed only: these addresses are real, and must not reach a database that a prober might read.
    found = lists.read_list(BytesIO(Path(folder, name).read_bytes()))
    assert (len(found.stations), found.problems) == (count, [])
