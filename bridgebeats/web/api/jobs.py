import json
from datetime import datetime
from typing import IO, cast

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from ninja import Schema
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from bridgebeats.jobs import lifecycle
from bridgebeats.jobs.models import Job
from bridgebeats.jobs.output import Format
from bridgebeats.jobs.progress import outlooks
from bridgebeats.jobs.results import export
from bridgebeats.jobs.sheets import read_sheet, sheet_of
from bridgebeats.tables import TableError
from bridgebeats.web.access import caller_of, is_staff
from bridgebeats.web.api.base import Problem, new_router
from bridgebeats.web.errors import HttpError
from bridgebeats.web.responses import json_response, origin_of

router = new_router("Jobs", scope="jobs")

_PROBLEMS = frozenset({401, 403, 404, 422, 429})
_CONTENT_TYPES = {"jsonl": "application/x-ndjson", "csv": "text/csv; charset=utf-8"}
_USAGE = 'Send {"inputs": [...]}, or upload a `file`.'
_MOST_JSON_MARKS = 5 * lifecycle.MAX_ROWS  # a value costs far more memory parsed than written


class JobRequest(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    inputs: list[str] = Field(fail_fast=True, description="Links, ISRCs, UPCs or `Artist - Title`.")
    to: list[str] | str | None = Field(None, description="Providers. All by default.")
    country: str | None = None


class Wait(Schema):
    reason: str
    until: datetime | None


class JobState(Schema):
    id: str
    status: Job.Status
    total: int
    done: int = Field(description="Rows that are final.")
    finished: bool
    estimates: dict[str, datetime | None] = Field(description="When each provider should be through.")
    waiting: dict[str, Wait] = Field(description="The providers that are held up.")
    notes: list[str] = Field(description="What had to be guessed about the file.")


_UPLOAD = {
    "type": "object",
    "required": ["file"],
    "properties": {
        "file": {"type": "string", "format": "binary"},
        "to": {"type": "string"},
        "country": {"type": "string"},
    },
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
    """Takes a list of inputs, or a CSV, TSV or text `file`. Answers once the job is stored."""
    try:
        job = _from_file(request) if request.content_type == "multipart/form-data" else _from_json(request)
    except TableError as error:
        raise HttpError(422, f"Cannot start the job: {error}.") from None
    except lifecycle.TooManyJobsError as error:
        raise HttpError(429, str(error), retry_after=60) from None
    response = _state_response(job, 202)
    response["Location"] = f"{request.path}/{job.id}"
    return response


@router.get("/jobs/{id}", response={200: JobState, _PROBLEMS: Problem}, summary="See how a job stands")
def state(request: HttpRequest, id: str) -> HttpResponse:
    return _state_response(_job(request, id))


@router.delete("/jobs/{id}", response={200: JobState, _PROBLEMS: Problem}, summary="Cancel a job")
def cancel(request: HttpRequest, id: str) -> HttpResponse:
    """The results so far are kept."""
    job = _job(request, id)
    lifecycle.cancel(job)
    return _state_response(job)


@router.get("/jobs/{id}/results", response={200: None, _PROBLEMS: Problem}, summary="Download results")
def results(request: HttpRequest, id: str, format: Format = "jsonl") -> StreamingHttpResponse:
    """One for each input, in order. A row that is not final shows how it stands."""
    job = _job(request, id)
    return StreamingHttpResponse(
        export(job, format, origin_of(request)),
        content_type=_CONTENT_TYPES[format],
        headers={
            "Content-Disposition": f'attachment; filename="{job.id}.{format}"',
            "Cache-Control": "no-store",
        },
    )


def _from_file(request: HttpRequest) -> Job:
    uploads = request.FILES.getlist("file")
    if len(uploads) != 1:
        raise HttpError(422, "Upload one file, in a field named `file`.")
    [upload] = uploads
    return lifecycle.create(
        read_sheet(cast(IO[bytes], upload.file)),
        owner=caller_of(request),
        to=request.POST.getlist("to") or request.GET.getlist("to"),
        country=request.POST.get("country") or request.GET.get("country"),
        name=upload.name or "",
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
    return lifecycle.create(
        sheet_of(wanted.inputs),
        owner=caller_of(request),
        to=wanted.to or request.GET.getlist("to"),
        country=wanted.country or request.GET.get("country"),
    )


def _job(request: HttpRequest, id: str) -> Job:
    """Someone else's job looks like no job."""
    caller = caller_of(request)
    jobs = Job.objects.all() if is_staff(caller) else Job.objects.filter(owner=caller)
    if not (id.isalnum() and (job := jobs.exclude(status=Job.Status.READING).filter(id=id).first())):
        raise HttpError(404, "You have no job with this id. Finished ones are kept for some days only.")
    return job


def _state_response(job: Job, status: int = 200) -> HttpResponse:
    now = outlooks(job)
    body = JobState(
        id=job.id,
        status=Job.Status(job.status),
        total=job.total,
        done=job.done,
        finished=job.finished,
        estimates={name: outlook.finishes_at for name, outlook in now.items()},
        waiting={
            name: Wait(reason=one.blocker.reason, until=one.blocker.retry_at)
            for name, one in now.items()
            if one.blocker
        },
        notes=job.notes,
    )
    response = json_response(body.model_dump(), status)
    response["Cache-Control"] = "no-store"
    return response
