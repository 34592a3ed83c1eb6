import json
from datetime import datetime
from typing import IO, Annotated, cast

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from ninja import Schema
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from bridgebeats.jobs import lifecycle
from bridgebeats.jobs.files import name_for, read_files
from bridgebeats.jobs.models import Job
from bridgebeats.jobs.outcomes import counts_of
from bridgebeats.jobs.output import CONTENT_TYPES, Format
from bridgebeats.jobs.playlists import read_playlists
from bridgebeats.jobs.progress import outlooks
from bridgebeats.jobs.results import export
from bridgebeats.jobs.sheets import sheet_of
from bridgebeats.tables import TableError
from bridgebeats.web.access import caller_of, is_staff
from bridgebeats.web.api.base import Problem, new_router
from bridgebeats.web.errors import HttpError
from bridgebeats.web.responses import json_response, origin_of

router = new_router("Jobs", scope="jobs")

_PROBLEMS = frozenset({401, 403, 404, 422, 429})
_PAGE_SIZE = 100
_USAGE = 'Send {"inputs": [...]} or {"playlist": LINK}, or upload a `file`.'
_MOST_JSON_MARKS = 5 * lifecycle.MAX_ROWS  # a value costs far more memory parsed than written


class JobRequest(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    inputs: list[str] = Field([], fail_fast=True, description="Links, ISRCs, UPCs or `Artist - Title`.")
    playlist: list[str] | str = Field([], description="In place of `inputs`: a playlist's link, or several.")
    to: list[str] | str | None = Field(None, description="Providers. All by default.")
    country: list[str] | str | None = Field(
        None, description="With several, a result for each input and country."
    )


class Wait(Schema):
    reason: str
    until: datetime | None


class ServiceCounts(Schema):
    found: int
    doubtful: int = Field(description="Among those that were found.")
    missing: int
    failed: int
    unfinished: int
    unsupported: int


class JobSummary(Schema):
    id: str
    name: str
    created_at: datetime
    status: Job.Status
    total: int
    done: int = Field(description="Rows that are final.")
    failed: int = Field(description="Rows that `retry` would ask for again.")
    finished: bool
    services: dict[str, ServiceCounts] = Field(description="Rows, by what became of them on each service.")


class JobList(Schema):
    jobs: list[JobSummary]
    next: str | None = Field(description="The path of the next page.")


class JobState(JobSummary):
    estimates: dict[str, datetime | None] = Field(description="When each provider should be through.")
    waiting: dict[str, Wait] = Field(description="The providers that are held up.")
    notes: list[str] = Field(description="What had to be guessed about the file, or left out of a playlist.")


_UPLOAD = {
    "type": "object",
    "required": ["file"],
    "properties": {
        "file": {"type": "string", "format": "binary"},
        "to": {"type": "string"},
        "country": {"type": "string"},
    },
}
_RESULTS = {
    "application/x-ndjson": {"schema": {"$ref": "#/components/schemas/Result"}},
    "text/csv": {"schema": {"type": "string"}},
    "*/*": {"schema": {"type": "string", "format": "binary"}},  # the other formats
}
_BODIES = {
    "application/json": {"schema": JobRequest.model_json_schema()},
    "multipart/form-data": {"schema": _UPLOAD},
}


@router.post(
    "/jobs",
    response={202: JobState, _PROBLEMS: Problem},
    summary="Start a job",
    openapi_extra={"requestBody": {"required": True, "content": _BODIES}},
)
def start(request: HttpRequest) -> HttpResponse:
    """Takes inputs, playlist links, or one `file` or several: tables, playlists, exports or zips.

    Answers once the job is stored.
    """
    try:
        job = _from_file(request) if request.content_type == "multipart/form-data" else _from_json(request)
    except TableError as error:
        raise HttpError(422, f"Cannot start the job: {error}.") from None
    except lifecycle.TooManyJobsError as error:
        raise HttpError(429, str(error), retry_after=60) from None
    response = _state_response(job, 202)
    response["Location"] = f"{request.path}/{job.id}"
    return response


@router.get("/jobs", response={200: JobList, _PROBLEMS: Problem}, summary="List your jobs")
def index(request: HttpRequest, page: Annotated[int, Field(ge=1, le=10_000)] = 1) -> HttpResponse:
    """The newest first, 100 a page."""
    own = Job.objects.filter(owner=caller_of(request)).exclude(status=Job.Status.READING)
    jobs = list(own.order_by("-created_at", "id")[(page - 1) * _PAGE_SIZE : page * _PAGE_SIZE + 1])
    following = f"{request.path}?page={page + 1}" if len(jobs) > _PAGE_SIZE else None
    return _private(JobList(jobs=[_summary(job) for job in jobs[:_PAGE_SIZE]], next=following))


@router.post("/jobs/{id}/retry", response={202: JobState, _PROBLEMS | {409}: Problem}, summary="Ask again")
def retry(request: HttpRequest, id: str) -> HttpResponse:
    """For the rows that failed or were never finished. The others keep their results."""
    job = _job(request, id)
    try:
        lifecycle.retry(job)
    except lifecycle.NotEndedError as error:
        raise HttpError(409, str(error)) from None
    except lifecycle.TooManyJobsError as error:
        raise HttpError(429, str(error), retry_after=60) from None
    return _state_response(job, 202)


@router.get("/jobs/{id}", response={200: JobState, _PROBLEMS: Problem}, summary="See how a job stands")
def state(request: HttpRequest, id: str) -> HttpResponse:
    return _state_response(_job(request, id))


@router.delete("/jobs/{id}", response={200: JobState, _PROBLEMS: Problem}, summary="Cancel a job")
def cancel(request: HttpRequest, id: str) -> HttpResponse:
    """The results so far are kept."""
    job = _job(request, id)
    lifecycle.cancel(job)
    return _state_response(job)


@router.get(
    "/jobs/{id}/results",
    response={200: None, _PROBLEMS: Problem},
    summary="Download results",
    openapi_extra={
        "responses": {200: {"description": "With `jsonl`, each line is a Result.", "content": _RESULTS}}
    },
)
def results(request: HttpRequest, id: str, format: Format = "jsonl") -> StreamingHttpResponse:
    """One for each input, in order. A row that is not final shows how it stands."""
    job = _job(request, id)
    return StreamingHttpResponse(
        export(job, format, origin_of(request)),
        content_type=CONTENT_TYPES[format],
        headers={
            "Content-Disposition": f'attachment; filename="{job.id}.{format}"',
            "Cache-Control": "no-store",
        },
    )


def _from_file(request: HttpRequest) -> Job:
    if not (
        uploads := [(one.name or "", cast(IO[bytes], one.file)) for one in request.FILES.getlist("file")]
    ):
        raise HttpError(422, "Upload a file, in a field named `file`.")
    return lifecycle.create(
        read_files(uploads),
        owner=caller_of(request),
        to=request.POST.getlist("to") or request.GET.getlist("to"),
        country=request.POST.getlist("country") or request.GET.getlist("country"),
        name=name_for([name for name, _ in uploads]),
    )


def _from_json(request: HttpRequest) -> Job:
    if sum(map(request.body.count, b",[{")) > _MOST_JSON_MARKS:
        raise HttpError(413, f"The body has too many values. A job takes {lifecycle.MAX_ROWS:,} inputs.")
    try:
        wanted = JobRequest.model_validate(json.loads(request.body))
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        raise HttpError(422, f"`{where}`: {problem['msg']}." if where else _USAGE) from None
    except (ValueError, RecursionError):
        raise HttpError(400, f"The body is not valid JSON. {_USAGE}") from None
    if ("inputs" in wanted.model_fields_set) == ("playlist" in wanted.model_fields_set):
        raise HttpError(422, "The body needs either `inputs` or `playlist`.")
    to, country = wanted.to or request.GET.getlist("to"), wanted.country or request.GET.getlist("country")
    name, sheets = "", [sheet_of(wanted.inputs)]
    if links := wanted.playlist:
        name, sheets = read_playlists(
            [links] if isinstance(links, str) else links, country, caller_of(request)
        )
    return lifecycle.create(sheets, owner=caller_of(request), to=to, country=country, name=name)


def _job(request: HttpRequest, id: str) -> Job:
    """Someone else's job looks like no job."""
    caller = caller_of(request)
    jobs = Job.objects.all() if is_staff(caller) else Job.objects.filter(owner=caller)
    if not (id.isalnum() and (job := jobs.exclude(status=Job.Status.READING).filter(id=id).first())):
        raise HttpError(404, "You have no job with this id. Finished ones are kept for some days only.")
    return job


def _summary(job: Job) -> JobSummary:
    counts = counts_of(job.tally, job.providers, job.total)
    return JobSummary(
        id=job.id,
        name=job.name,
        created_at=job.created_at,
        status=Job.Status(job.status),
        total=job.total,
        done=job.done,
        failed=job.failed,
        finished=job.finished,
        services={name: ServiceCounts(**rows._asdict()) for name, rows in counts.items()},
    )


def _state_response(job: Job, status: int = 200) -> HttpResponse:
    now = outlooks(job)
    body = JobState(
        **dict(_summary(job)),
        estimates={name: outlook.finishes_at for name, outlook in now.items()},
        waiting={
            name: Wait(reason=one.blocker.reason, until=one.blocker.retry_at)
            for name, one in now.items()
            if one.blocker
        },
        notes=job.notes,
    )
    return _private(body, status)


def _private(body: Schema, status: int = 200) -> HttpResponse:
    response = json_response(body.model_dump(), status)
    response["Cache-Control"] = "no-store"
    return response
