"""Makes, finds and revokes API keys."""

import hashlib
import secrets
import time
from collections.abc import Collection

from django.db.models import QuerySet
from django.utils import timezone

from bridgebeats.db import writing
from bridgebeats.web.models import SCOPES, ApiKey

TRUSTED_FOR = 2  # seconds for which a process goes on trusting a key that it has checked
LONGEST_NAME = 100
GREATEST_LIMIT = 10**9

_checked: dict[str, tuple[ApiKey, float]] = {}  # by digest; only real keys, so no caller can grow it


def create(name: str, scopes: Collection[str] = SCOPES, rate_limit: int | None = None) -> tuple[ApiKey, str]:
    """The stored row and the key itself, which cannot be had again. Raises ValueError with the reason."""
    name = name.strip()
    if not (0 < len(name) <= LONGEST_NAME and name.isprintable()):
        raise ValueError(f"A key's name is 1 to {LONGEST_NAME} printable characters.")
    if not scopes or set(scopes) - set(SCOPES):
        raise ValueError(f"A key's scopes are one or more of {', '.join(SCOPES)}.")
    if rate_limit is not None and not 0 < rate_limit <= GREATEST_LIMIT:
        raise ValueError(f"A rate limit is from 1 to {GREATEST_LIMIT:,} requests a minute.")
    secret = f"bb_{secrets.token_hex(24)}"
    with writing():
        key = ApiKey.objects.create(
            name=name,
            prefix=secret[:11],
            digest=_digest(secret),
            scopes=[scope for scope in SCOPES if scope in scopes],
            rate_limit=rate_limit,
        )
    return key, secret


def revoke(keys: QuerySet[ApiKey]) -> int:
    """Returns how many were still in use. Every process refuses them within `TRUSTED_FOR` seconds."""
    with writing():
        count = keys.filter(revoked_at=None).update(revoked_at=timezone.now())
    _checked.clear()
    return count


def lately_checked(secret: str) -> ApiKey | None:
    """Needs no database, so it is safe on the event loop."""
    key, until = _checked.get(_digest(secret), (None, 0.0))
    return key if time.monotonic() < until else None


def find(secret: str) -> ApiKey | None:
    if key := lately_checked(secret):
        return key
    if key := ApiKey.objects.filter(digest=_digest(secret), revoked_at=None).first():
        _checked[key.digest] = key, time.monotonic() + TRUSTED_FOR
    return key


def _digest(secret: str) -> str:
    """A key is 192 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode()).hexdigest()
