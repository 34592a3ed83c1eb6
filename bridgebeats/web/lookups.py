"""What the routes that look music up share."""

from django.http import HttpRequest

USUAL_WAIT = 10  # seconds
LONGEST_WAIT = 30


def origin_of(request: HttpRequest) -> str:
    return f"{request.scheme}://{request.get_host()}"
