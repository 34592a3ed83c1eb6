"""File jobs: upload, follow, download, cancel, ask again."""

from collections.abc import Sequence
from itertools import chain
from pathlib import PurePath
from typing import IO, cast

from django.conf import settings
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.http import content_disposition_header

from admin_ui.job_review import rows_table
from admin_ui.views import PAGE_SIZE, Done, Pager, action, as_number, given, page, render
from bridgebeats.jobs import files, lifecycle, playlists, progress, results
from bridgebeats.jobs.models import Job
from bridgebeats.jobs.outcomes import counts_of
from bridgebeats.jobs.output import CONTENT_TYPES
from bridgebeats.monitoring.words import some
from bridgebeats.runtime import providers
from bridgebeats.tables import TableError
from bridgebeats.web.models import ApiKey

DOWNLOADS = {"xlsx": "Excel", "m3u8": "M3U", "xspf": "XSPF", "jsonl": "JSON Lines"}


@page("jobs.view_job")
def index(request: HttpRequest) -> HttpResponse:
    closed = Pager(request, Job.objects.filter(closed_at__isnull=False).order_by("-closed_at"))
    under_way = Job.objects.filter(closed_at=None).order_by("-created_at")[: PAGE_SIZE * (closed.number == 1)]
    return render(
        request,
        "jobs",
        "Jobs",
        page=closed,
        jobs=_with_owners([*under_way, *closed.rows]),
        targets=providers.searchable(),
        country=settings.COUNTRY,
    )


@page("jobs.view_job")
def detail(request: HttpRequest, id: str) -> HttpResponse:
    job = get_object_or_404(Job, id=id)
    outlooks = progress.outlooks(job) if job.status == Job.Status.RUNNING else {}
    [(_, owner)] = _with_owners([job])
    return render(
        request,
        "job",
        str(job),
        job=job,
        owner=owner,
        outlooks=outlooks,
        counts=counts_of(job.tally, job.providers, job.total),
        downloads=DOWNLOADS,
        **rows_table(request, job),
    )


@page("jobs.view_job")
def download(request: HttpRequest, id: str, format: str) -> StreamingHttpResponse:
    if format not in CONTENT_TYPES:
        raise Http404
    job = get_object_or_404(Job.objects.exclude(status=Job.Status.READING), id=id)
    base_url = settings.BASE_URL or request.build_absolute_uri("/").rstrip("/")
    name = f"{PurePath(str(job)).stem}-links.{format}"
    return StreamingHttpResponse(
        results.export(job, format, base_url),
        content_type=CONTENT_TYPES[format],
        headers={"Content-Disposition": content_disposition_header(True, name)},
    )


@action("jobs.add_job")
def upload(request: HttpRequest) -> Done:
    uploads = [(one.name or "", cast(IO[bytes], one.file)) for one in request.FILES.getlist("file")]
    links, country = request.POST.get("playlist", "").split(), given(request, "country")
    if not (uploads or links):
        raise ValueError("Choose a file, or paste a link to a playlist.")
    if not (to := request.POST.getlist("to")):
        raise ValueError("Choose at least one service.")
    name, sheets = files.name_for([name for name, _ in uploads]) if uploads else "", files.read_files(uploads)
    owner = f"staff:{request.user.pk}"
    try:
        if links:
            first, listed = playlists.read_playlists(links, country, owner)
            name, sheets = name or first, chain(sheets, listed)
        job = lifecycle.create(sheets, owner=owner, to=to, country=country, name=name)
    except (TableError, lifecycle.TooManyJobsError) as error:
        raise ValueError(f"Cannot start {name or 'the job'}: {error}") from None
    return Done(str(job), f"Started a job of {some(job.total, 'row')}.", redirect("admin:job", job.id))


@action("jobs.change_job")
def cancel(request: HttpRequest, id: str) -> Done:
    job = get_object_or_404(Job, id=id)
    if job.finished:
        raise ValueError("That job has ended already.")
    lifecycle.cancel(job)
    return Done(str(job), "Cancelled the job. Its results so far are kept.")


@action("jobs.change_job")
def retry(request: HttpRequest, id: str) -> Done:
    job = get_object_or_404(Job, id=id)
    try:
        count = lifecycle.retry(job)
    except (lifecycle.NotEndedError, lifecycle.TooManyJobsError) as error:
        raise ValueError(str(error)) from None
    if not count:
        raise ValueError("No row of that job has failed.")
    return Done(str(job), f"Asking again for {some(count, 'row')}.")


def _with_owners(jobs: Sequence[Job]) -> list[tuple[Job, str]]:
    """Each with the name of its key or user."""

    def ids(kind: str) -> set[int]:
        return {as_number(job.owner.removeprefix(kind)) for job in jobs if job.owner.startswith(kind)}

    names = {f"key:{key.id}": f"{key.name} (key)" for key in ApiKey.objects.filter(id__in=ids("key:"))}
    names |= {f"staff:{user.pk}": user.username for user in User.objects.filter(id__in=ids("staff:"))}
    return [(job, names.get(job.owner, job.owner)) for job in jobs]
