"""Countries, counts, review and asking again."""

from collections import Counter

import pytest
from playwright.sync_api import expect

from bridgebeats.jobs import lifecycle, review
from bridgebeats.jobs.models import Job
from bridgebeats.jobs.outcomes import tally_of
from bridgebeats.jobs.results import export, keep
from bridgebeats.lookups import describe
from bridgebeats.lookups.models import Reply, Saga
from bridgebeats.music.models import Music
from bridgebeats.simulator.catalogue import Catalogue
from bridgebeats.web import keys
from tests.jobs.helpers import finish, links, results, submit, table, with_near_miss


def test_each_country_gets_a_result_and_a_share_page(engine):
    track = engine.simulator.use(Catalogue.tidy(regional=1)).track(1)
    job = submit([track.code, track.url("tidal"), "Nobody - Nothing"], to=["tidal"], country="jp, US")
    finish(job)
    rows = table(b"".join(export(job, "csv")))
    assert [(row["country"], row["tidal_availability"]) for row in rows] == [
        *[("JP", "available"), ("US", "not sold here")] * 2,
        ("JP", "not found"),
        ("US", "not found"),
    ]
    assert rows[1]["reason"] == "tidal: not sold in US, though it is in JP"
    assert review.rows_of(job, "missing", 0, 1)[0][1].result["providers"]["tidal"]["not_sold_here"]
    assert job.tally["tidal:found"] == 2
    assert rows[0]["page_url"].endswith("?country=JP")


@pytest.mark.parametrize(
    ("cells", "named", "expected"),
    [
        (["gb", '"JP,DE"', "", "UK", "XX"], None, ["GB", "JP", "DE", "US", "GB", "unknown country 'XX'"]),
        (["gb", "JP"], "DE", ["DE", "DE"]),
        (["gb"], "DE,FR", ["DE", "FR"]),
        (["Sweden", "United States"], None, ["US", "US"]),
    ],
)
def test_a_country_column_counts_unless_a_country_is_named(idle_engine, cells, named, expected):
    job = submit("Artist,Title,Country\n" + "".join(f"Low,Words,{cell}\n" for cell in cells), country=named)
    assert [one.get("reason", one["country"]).partition(":")[0] for one in results(job)] == expected
    assert "column Country" in job.notes[0]


def test_a_doubtful_link_can_be_confirmed_and_a_row_with_no_candidate_cannot(idle_engine):
    job = submit(["Low - Words", "Air - Run"], to=["tidal"])
    with pytest.raises(ValueError, match="not final yet"):
        review.accept(job, 1, "tidal")
    doubtful, missed = (describe(Music(title="Words"), "US", "complete") for _ in range(2))
    doubtful["links"] = {
        "tidal": {"id": "1", "url": "https://tidal.com/track/1", "matched_by": "search", "confidence": 0.7}
    }
    keep(job, job.blocks.get(), [doubtful, missed])
    assert [number for number, _ in review.rows_of(job, "doubtful", 0, 50)] == [1]

    review.accept(job, 1, "tidal")
    assert (review.rows_of(job, "doubtful", 0, 50), job.tally["tidal:found"]) == ([], 1)
    for row, cause in [(2, "no candidate on Tidal"), (3, "no row 3")]:
        with pytest.raises(ValueError, match=cause):
            review.accept(job, row, "tidal")


def test_a_filter_pages_through_its_rows_across_blocks(engine):
    [link] = links(engine.simulator, 1)
    job = submit(["what?" if number % 3 else link for number in range(330)])
    finish(job)
    missing = [number + 1 for number in range(330) if number % 3]
    assert job.tally["missing"] == len(missing)
    for start in (0, 50, 130, 200):
        assert [number for number, _ in review.rows_of(job, "missing", start, 50)] == missing[
            start : start + 50
        ]
    assert [number for number, _ in review.rows_of(job, None, 290, 50)] == list(range(291, 331))


def test_asking_again_mends_only_what_failed_and_keeps_what_was_decided(engine):
    simulator = engine.simulator
    simulator.inject("tidal", "bad_request")
    job, track = with_near_miss(engine)
    assert job.failed == 2
    review.accept(job, 1, "deezer")
    review.turn_down(job, 2, "deezer")
    simulator.clear()
    simulator.reset_counts()

    assert lifecycle.retry(job) == 2
    first, second = found = finish(job)
    assert (first["links"]["tidal"]["url"], first["links"]["deezer"]["matched_by"]) == (
        track.url("tidal"),
        "accepted",
    )
    assert (second["status"], "deezer" in second["links"]) == ("complete", False)
    assert (job.status, job.failed, job.kept) == (Job.Status.FINISHED, 0, 2)
    assert Counter(job.tally) == tally_of(found, job.providers)
    assert simulator.calls() == simulator.calls("tidal")
    assert lifecycle.retry(job) == 0


def test_asking_again_leaves_answered_rows_alone_even_after_their_lookups_are_gone(engine):
    simulator, (good, bad) = engine.simulator, links(engine.simulator, 2)
    engine.look_up(good, to="tidal")
    simulator.inject("tidal", "bad_request")
    job = submit([good] * 101 + [bad] + [good] * 100, to=["tidal"])
    before = finish(job)
    simulator.clear()
    simulator.reset_counts()
    Saga.objects.all().delete()
    Reply.objects.all().delete()

    assert lifecycle.retry(job) == 1
    after = finish(job)
    assert (before.pop(101)["status"], after.pop(101)["status"]) == ("partial", "complete")
    assert (after, simulator.values("tidal")) == (before, 1)


def test_a_person_reviews_a_job_and_downloads_the_mended_result(engine, site, page):
    engine.simulator.inject("tidal", "bad_request")
    job, track = with_near_miss(engine)
    engine.simulator.clear()
    live = track.other("live")
    Job.objects.update(owner=f"key:{keys.create('The shop')[0].id}")
    page.context.add_cookies([site.session_cookie()])
    page.goto(f"{site.url}/admin/jobs/{job.id}/")
    expect(page.locator(".facts")).to_contain_text("The shop")
    expect(page.locator("h1 .pill")).to_have_text("finished, 2 failed")

    page.get_by_role("link", name="Missing 1").click()
    rows = page.locator(".review tbody")
    expect(rows).to_have_count(1)
    expect(rows).to_contain_text("Only a live version")
    expect(rows.get_by_role("link", name=live.title)).to_have_attribute("href", live.url("deezer"))
    page.get_by_role("button", name="Accept", exact=True).click()
    expect(page.get_by_role("link", name="Missing 0")).to_be_visible()
    assert "deezer" not in engine.look_up(track.url("spotify"), to="deezer")["links"]

    page.get_by_role("button", name="Ask again for failed rows").click()
    finish(job)
    page.reload()
    expect(page.locator("h1 .pill")).to_have_text("finished")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    row = table(download.value.path().read_bytes())[0]
    assert (row["deezer_url"], row["deezer_method"]) == (live.url("deezer"), "accepted")
    assert (row["tidal_url"], row["status"]) == (track.url("tidal"), "complete")

    Saga.objects.all().delete()
    page.get_by_role("link", name="All 2").click()
    page.get_by_role("button", name="Turn down").click()
    expect(rows.get_by_role("link", name=live.title)).to_be_visible()
    page.get_by_role("button", name="Accept and pin").click()
    expect(page.locator(".messagelist")).to_contain_text("Pinned the Deezer link")
    assert engine.look_up(track.url("spotify"), to="deezer")["links"]["deezer"]["url"] == live.url("deezer")
