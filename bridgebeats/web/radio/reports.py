"""A play report as a download, for the API and the console."""

from datetime import date

from django.http import StreamingHttpResponse

from bridgebeats.radio.models import Station
from bridgebeats.radio.reports import Format, PeriodError, Report
from bridgebeats.web.errors import HttpError

TYPES = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


def download(station: Station, first: date, last: date, format: Format) -> StreamingHttpResponse:
    try:
        report = Report(station, first, last)
        chunks = report.render(format)
    except PeriodError as error:
        raise HttpError(422, str(error)) from None
    response = StreamingHttpResponse(chunks, content_type=TYPES[format])
    response["Content-Disposition"] = f'attachment; filename="{report.name}.{format}"'
    if report.notice:
        response["Report-Notice"] = report.notice
    return response
