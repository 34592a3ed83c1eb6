"""Takes secrets out of text that is about to be logged or stored."""

import re
from collections.abc import Mapping
from urllib.parse import quote, quote_plus, unquote

from django.conf import settings

HIDDEN = "[hidden]"
SHORTEST_SECRET = 6  # a shorter one would blank out ordinary words

_SECRET_VARIABLE = re.compile(r"SECRET|PASSWORD|_KEY$|_TOKEN$")
_PASSWORD_IN_ADDRESS = re.compile(r"(://[^\s:/@]{0,200}:)([^\s/]{1,500})(?=@)")
_LABELLED_SECRET = re.compile(
    r"((?:key|token|secret|password)(?:=|%3D)|\bBearer |\bAuthorization\W{1,4}Basic |\bbb_(?=\w{40}))"
    r"[^\s&'\"]+",
    re.IGNORECASE,
)


class Redactor:
    """Hides the secrets among the settings, and anything else that is labelled as one."""

    def __init__(self) -> None:
        self._secrets = _secrets_in({**settings.ENVIRONMENT, "SECRET_KEY": settings.SECRET_KEY})

    def __call__(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, HIDDEN)
        return _LABELLED_SECRET.sub(rf"\1{HIDDEN}", _PASSWORD_IN_ADDRESS.sub(rf"\1{HIDDEN}", text))


def _secrets_in(environment: Mapping[str, str]) -> list[str]:
    """In each form in which a library might print them, the longest first."""
    secrets = set()
    for name, value in environment.items():
        if _SECRET_VARIABLE.search(name):
            secrets |= {quote(value, safe="", errors="replace"), quote_plus(value, errors="replace")}
            secrets |= {line.strip() for line in value.replace("\\n", "\n").splitlines()}
        elif found := _PASSWORD_IN_ADDRESS.search(value):
            secrets |= {found[2], unquote(found[2])}
    return sorted((secret for secret in secrets if len(secret) >= SHORTEST_SECRET), key=len, reverse=True)
