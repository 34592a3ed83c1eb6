"""`access.admit`, in the form that django-ninja runs before it reads a request, and documents."""

from typing import Any, cast

from django.http import HttpRequest
from ninja.security.base import AuthBase

from bridgebeats.web import access


class Needs(AuthBase):
    """`auth=Needs("jobs")`, on a router or an operation."""

    openapi_type = "http"
    openapi_scheme = "bearer"

    def __init__(self, scope: str) -> None:
        self.scope = scope
        super().__init__()

    def __call__(self, request: HttpRequest) -> Any:
        return access.admit(request, self.scope)


class AsyncNeeds(Needs):
    """The same, for an `async def` operation."""

    async def __call__(self, request: HttpRequest) -> str:
        return await access.aadmit(request, self.scope)


AsyncNeeds.__name__ = Needs.__name__ = "ApiKey"  # the docs offer one field for each distinct name


def caller_of(request: HttpRequest) -> str:
    return cast(str, vars(request)["auth"])
