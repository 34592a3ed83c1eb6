"""File jobs: upload, follow, download, cancel."""

from pathlib import PurePath
from typing import IO, cast

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.http import content_disposition_header

from admin_ui.views import PAGE_SIZE, Done, Pager, action, given, page, render
from bridgebeats.jobs import lifecycle, progress, results, sheets
from bridgebeats.jobs.models import Job
from bridgebeats.jobs.output import Format
from bridgebeats.monitoring.words import some
from bridgebeats.runtime import providers
from bridgebeats.tables import TableError

CONTENT_TYPES = {"csv": "text/csv; charset=utf-8", "jsonl": "application/x-ndjson"}


@page("jobs.view_job")
def index(request: HttpRequest) -> HttpResponse:
    closed = Pager(request, Job.objects.filter(closed_at__isnull=False).order_by("-closed_at"))
    under_way = Job.objects.filter(closed_at=None).order_by("-created_at")[: PAGE_SIZE * (closed.number == 1)]
    return render(
        request,
        "jobs",
        "Jobs",
        page=closed,
        jobs=[*under_way, *closed.rows],
        targets=providers.searchable(),
        country=settings.COUNTRY,
    )


@page("jobs.view_job")
def detail(request: HttpRequest, id: str) -> HttpResponse:
    job = get_object_or_404(Job, id=id)
    outlooks = progress.outlooks(job) if job.status == Job.Status.RUNNING else {}
    return render(request, "job", str(job), job=job, outlooks=outlooks)


@page("jobs.view_job")
def download(request: HttpRequest, id: str, format: str) -> StreamingHttpResponse:
    if format not in CONTENT_TYPES:
        raise Http404
    job = get_object_or_404(Job.objects.exclude(status=Job.Status.READING), id=id)
    base_url = settings.BASE_URL or request.build_absolute_uri("/").rstrip("/")
    name = f"{PurePath(str(job)).stem}-links.{format}"
    return StreamingHttpResponse(
        results.export(job, cast(Format, format), base_url),
        content_type=CONTENT_TYPES[format],
        headers={"Content-Disposition": content_disposition_header(True, name)},
    )


@action("jobs.add_job")
def upload(request: HttpRequest) -> Done:
    if (file := request.FILES.get("file")) is None:
        raise ValueError("Choose a file.")
    if not (to := request.POST.getlist("to")):
        raise ValueError("Choose at least one service.")
    try:
        job = lifecycle.create(
            sheets.read_sheet(cast(IO[bytes], file.file)),
            owner=f"staff:{request.user.pk}",
            to=to,
            country=given(request, "country"),
            name=file.name or "",
        )
    except (TableError, lifecycle.TooManyJobsError) as error:
        raise ValueError(f"Cannot start {file.name}: {error}") from None
    return Done(str(job), f"Started a job of {some(job.total, 'row')}.", redirect("admin:job", job.id))


@action("jobs.change_job")
def cancel(request: HttpRequest, id: str) -> Done:
    job = get_object_or_404(Job, id=id)
    if job.finished:
        raise ValueError("That job has ended already.")
    lifecycle.cancel(job)
    return Done(str(job), "Cancelled the job. Its results so far are kept.")
