"""What is wrong with an installation is its operator's business. Strangers are told only what it means."""

import re

from django.http import HttpRequest

from bridgebeats import lookups
from bridgebeats.web.access import is_stranger
from bridgebeats.web.responses import origin_of

NOT_SET_UP = "This server is not set up for that service."
UNAVAILABLE = "unavailable for now"
FAILED = "A service that was needed is unavailable. Try again later."

_SETTING = re.compile(r"\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b")


def shown(request: HttpRequest, answer: lookups.Answer, input: str | None = None) -> lookups.Result:
    """The result for this request's caller."""
    result = answer.shown(input, origin_of(request))
    return plain_result(result) if is_stranger(request) else result


def without_settings(message: str) -> str:
    return NOT_SET_UP if _SETTING.search(message) else message


def plain_result(result: lookups.Result) -> lookups.Result:
    plain = result.copy()
    plain["providers"] = {
        name: {**one, "reason": UNAVAILABLE} if "reason" in one and one["state"] != "not_found" else one
        for name, one in result["providers"].items()
    }
    if result["status"] == "failed":
        plain["reason"] = FAILED
    elif result["status"] == "unsupported":
        plain["reason"] = without_settings(result["reason"])
    return plain
