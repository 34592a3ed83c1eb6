"""A job's rows, and what a person decides about them."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from admin_ui.views import PAGE_SIZE, Done, action, as_number, given
from bridgebeats.jobs import review
from bridgebeats.jobs.models import Job
from bridgebeats.jobs.outcomes import TROUBLES, is_doubtful, outcome_of, reasons_of
from bridgebeats.jobs.output import Answered, name_in
from bridgebeats.jobs.results import ACCEPTED
from bridgebeats.lookups import Result, corrections
from bridgebeats.lookups.models import Page, Saga
from bridgebeats.lookups.pages import recording_on
from bridgebeats.music.services import LABELS


@dataclass(frozen=True, slots=True)
class ServiceLine:
    service: str
    state: str
    reason: str = ""
    url: str = ""
    candidate: str = ""
    can_accept: bool = False
    can_turn_down: bool = False


def rows_table(request: HttpRequest, job: Job) -> dict[str, Any]:
    """For `console/job_rows.html`."""
    show = next((trouble for trouble in TROUBLES if trouble == given(request, "show")), None)
    pages = -(-(job.tally.get(show, 0) if show else job.total) // PAGE_SIZE)
    page = max(1, min(as_number(given(request, "page")), pages))
    return {
        "rows": [_row(job, *row) for row in review.rows_of(job, show, (page - 1) * PAGE_SIZE, PAGE_SIZE)],
        "troubles": [(trouble, job.tally.get(trouble, 0)) for trouble in TROUBLES],
        "show": show,
        "page": page,
        "pages": pages,
    }


@action("jobs.change_job")
def accept(request: HttpRequest, id: str) -> Done:
    job, row, service = _chosen(request, id)
    review.accept(job, row, service)
    return Done(str(job), f"Accepted the {LABELS[service]} link of row {row:,}, for this job.")


@action("jobs.change_job")
def turn_down(request: HttpRequest, id: str) -> Done:
    job, row, service = _chosen(request, id)
    review.turn_down(job, row, service)
    return Done(str(job), f"Turned down the {LABELS[service]} link of row {row:,}, for this job.")


@action("lookups.change_correction")
def accept_and_pin(request: HttpRequest, id: str) -> Done:
    job, row, service = _chosen(request, id)
    result = review.accept(job, row, service)
    corrections.pin(_recording(result), result["links"][service]["url"])
    return Done(
        str(job), f"Pinned the {LABELS[service]} link of row {row:,} for everyone in {result['country']}."
    )


def _chosen(request: HttpRequest, id: str) -> tuple[Job, int, str]:
    return get_object_or_404(Job, id=id), as_number(given(request, "row")), given(request, "provider")


def _recording(result: Result) -> corrections.Recording:
    """A job's results outlive their lookups, and then the share page stands in."""
    saga = Saga.objects.filter(id=result["id"] or "").exclude(page=None).first()
    if saga and "music" in saga.progress:
        return corrections.recording_of(saga)
    if page := Page.objects.filter(id=urlsplit(result["page_url"] or "").path.rpartition("/")[2]).first():
        return recording_on(page, result["country"])
    raise ValueError(
        "Accepted for this job only: no service identified the music, so it has no page to pin on."
    )


def _row(job: Job, number: int, row: Answered) -> dict[str, Any]:
    result, wanted = row.result, row.read()
    reasons = dict(reasons_of(result))
    details = wanted.playlist, result["country"] if job.countries else "", reasons.get(None)
    return {
        "number": number,
        "name": name_in(wanted, result),
        "details": " · ".join(filter(None, details)),
        "page_url": result["page_url"],
        "lines": [_line(result, name, reasons.get(name, ""), row.is_stored) for name in job.providers],
    }


def _line(result: Result, service: str, reason: str, editable: bool) -> ServiceLine:
    outcome = outcome_of(result, service)
    if outcome == "found" and (link := result["links"].get(service)):
        if link["matched_by"] == ACCEPTED:
            return ServiceLine(service, "accepted", "", link["url"], can_turn_down=editable)
        if is_doubtful(link):
            reason = f"confidence {link['confidence']:.2f}: {', '.join(link.get('reasons', ()))}".rstrip(": ")
            return ServiceLine(
                service, "doubtful", reason, link["url"], can_accept=editable, can_turn_down=editable
            )
        return ServiceLine(service, "found", "", link["url"])
    standing = result["providers"].get(service)
    if near := standing and standing.get("near"):
        candidate = f"{', '.join(near['artists'])} - {near['title']}"[:140]
        return ServiceLine(
            service, "missing", reason or near["reason"], near["url"], candidate, can_accept=editable
        )
    return ServiceLine(service, outcome, reason)
